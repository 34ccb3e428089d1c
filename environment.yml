# From the root of the checkout:  conda env create -f environment.yml
name: lmcourse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11  # Unpinned, the solver may pick an old PyTorch.
  - pytorch-cpu=2.13
  - hypothesis
  - ipykernel
  - ipywidgets
  - joblib
  - jupyterlab
  - matplotlib-base
  - nbclient
  - nbformat
  - nbval
  - nltk
  - numba
  - numpy
  - packaging
  - pandas
  - pillow
  - pytest
  - pytest-xdist
  - regex
  - scipy
  - threadpoolctl
  - tqdm
  - pip
  - pip:
      - -e .[site,grading,test]
