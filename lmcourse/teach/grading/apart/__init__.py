"""Running a submission with its tests in one process, the judge, and its answers in another.

The judge may send a worker anything, as a pickle. A worker can send only the plain data of
`values.py`, and can use only what the judge has lent it. So whatever a student's code does to its
own process, it holds no test, no expected value and no verdict.
"""
