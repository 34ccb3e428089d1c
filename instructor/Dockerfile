# A container to grade in. instructor/homework.md has the commands.
FROM python:3.11-slim
WORKDIR /course
COPY pyproject.toml course.toml constraints.txt README.md LICENSE ./
COPY lmcourse lmcourse
COPY notebooks notebooks
COPY docs docs
COPY instructor instructor
RUN pip install --no-cache-dir --extra-index-url https://download.pytorch.org/whl/cpu \
    -c constraints.txt '.[grading]'
# The container runs as a user who has no home or name in it.
ENV HOME=/tmp USER=grader NUMBA_CACHE_DIR=/tmp/numba
ENTRYPOINT ["lmcourse"]
