# From the root of a checkout:  micromamba create -f environment.yml  (or mamba, or: conda env create)
name: trecase
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - llvmlite>=0.44,<0.51
  - matplotlib-base>=3.9
  - nbconvert>=7.16.5
  - numba>=0.61,<0.69
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4.2
  - pyarrow>=16
  - pydantic>=2.8
  - pyyaml>=6.0
  - rich>=13.7
  - scipy>=1.13
  - seaborn>=0.13
  - statsmodels>=0.14
  - threadpoolctl>=3.5
  - typer>=0.18
  - xlsxwriter>=3.2
  - pip
  - pip:
      - deflate>=0.7
      - pysam>=0.22; sys_platform != 'win32'
      - .
