# What jobs need under `snakemake --sdm conda`.
# tests/test_config.py keeps the versions equal to those of the .txt files beside this one.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - anyascii==0.3.3
      - beautifulsoup4==4.15.0
      - filelock==4.7.0
      - gensim==4.4.0
      - jinja2==3.1.6
      - joblib==1.6.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - mmh3==5.3.2
      - msgpack==1.2.4
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - py-rattler==0.30.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - simplemma==2.0.0
      - tenacity==9.2.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - xlsxwriter==3.3.8
      - xopen==2.1.0
