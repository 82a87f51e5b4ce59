# A new language from configuration alone; docs/languages.md walks through it.
spaces:
  sv_core_news_lg:
    language: sv
    note: floret, built from character n-grams, so these vectors carry much spelling
    vectors:
      conda: spacy-model-sv_core_news_lg
      version: 3.8.0
      folder: vocab
      files:
        vectors.cfg: 3e3887f1d1d6a35471c810ed9737ce9a92b73bd4b25beee59b2db12fdca12137
        strings.json: b217705e957feaeaae4e4c320258766c9289368c39faef9f79ebc63ea22da7a8
        vectors: 7b7decf6b499db1d35a7935dd32242aee408ab26a67e9d0761dffa91a983ba0b
datasets:
  morphynet-sv:
    language: sv
    format: morphynet
    largest: 20
    cite: Batsuren, Bella and Giunchiglia (2021), MorphyNet, made from Wiktionary; CC BY-SA 3.0.
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/swe/swe.derivational.v1.tsv
      sha256: 630bf9cca44096ab0d331c6a50d577cb575ce804852cebd150ec65aaad4edfb7
run:
  spaces: [sv_core_news_lg]
  datasets: [morphynet-sv]
paths:
  results: results/swedish
