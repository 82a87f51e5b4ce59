# The spaces and datasets that every project knows. Your own go into config.yaml.
spaces:
  de-lemmas: # docs/de-lemmas.md
    language: de
    note: CBOW on lemmas, without subwords
    frequency_order: true
    cite: >-
      de-lemmas, trained for derivbench on ELTeC-deu, ELTeC-gsw, GerDraCor, the Deutsches
      Textarchiv's DiBiLit and DiBiPhil, and speeches of the Bundestag; CC BY-SA 4.0.
    embedded: {vectors: de-lemmas.parquet, counts: de-lemmas.counts.gz}
  de_core_news_lg:
    language: de
    note: fastText, so these vectors carry some spelling
    frequency_order: true
    cite: "Explosion, spaCy model de_core_news_lg 3.8.0; its vectors are CC0."
    vectors:
      conda: spacy-model-de_core_news_lg
      version: 3.8.0
      folder: vocab
      files:
        key2row: 6363ec7229ccb6a9f7fb5703316f39b80458245c8ade70208a353066a61bee25
        strings.json: fdc2beecd7751f3ca9734dec05a1dbc4f48192861d095b0245a60fd8c7e5d5f1
        vectors: b02fcd2a73789f79b64fab0f1df5635d4560ec229971d3d343789675c53d6b69
  en_core_web_lg:
    language: en
    note: GloVe, with case folded onto shared rows
    cite: "Explosion, spaCy model en_core_web_lg 3.8.0; its vectors are CC0."
    vectors:
      conda: spacy-model-en_core_web_lg
      version: 3.8.0
      folder: vocab
      files:
        key2row: c8163b927a234a675074bb38ce62c17a57182998dc83fb9275d35500559a582a
        strings.json: efd814b36290d2513b683c924571d9e3b25bf6c60bb89c13cb8c3436d2cb6cfa
        vectors: dd82f972c4fca3d440c505cdd94c88efdded56457cc86851d584b751f7dea673

  # These addresses are from the makers' documentation, which gives no checksums.
  glove-840b: # 2.2 million words, a 2 GB download
    language: en
    frequency_order: true
    cite: GloVe vectors from Common Crawl (Stanford NLP); public domain (PDDL).
    vectors:
      sources:
        - {huggingface: stanfordnlp/glove}
        - {url: "https://nlp.stanford.edu/data/wordvecs/glove.840B.300d.zip"}
  glove-42b: # 1.9 million words in lower case, a 1.75 GB download
    like: glove-840b
    lowercase: true
    vectors:
      sources:
        - {huggingface: stanfordnlp/glove}
        - {url: "https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip"}
  fasttext-cc-en:
    language: en
    note: fastText, so these vectors carry some spelling
    frequency_order: true
    cite: fastText word vectors for 157 languages (Grave et al. 2018); CC BY-SA 3.0.
    vectors: https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.en.300.bin.gz

datasets:
  pv-open:
    language: de
    embedded: pv-open.tsv
    edition_of: pv
    cite: &morphynet >-
      Batsuren, Bella and Giunchiglia (2021), MorphyNet, made from Wiktionary; CC BY-SA 3.0.
  kisselew-open:
    language: de
    embedded: kisselew-open.tsv
    edition_of: kisselew
    cite: *morphynet
  lazaridou-open:
    language: en
    embedded: lazaridou-open.tsv
    edition_of: lazaridou
    cite: *morphynet

  pv:
    language: de
    pairs: data/pv.tsv
    cite: Köper, Schulte im Walde, Kisselew and Padó (*SEM 2016), German particle verbs.
    obtain: >-
      Get the particle verbs from IMS Stuttgart at
      https://www.ims.uni-stuttgart.de/data/pv-deriv-dataset (free for non-commercial use) and save
      them there, or set datasets.pv.pairs. docs/datasets.md shows how to describe their layout.
      pv-open is an open edition.
  kisselew:
    language: de
    pairs: data/kisselew.tsv
    cite: Kisselew, Padó, Palmer and Šnajder (IWCS 2015).
    obtain: >-
      Ask the authors of Kisselew, Padó, Palmer and Šnajder (IWCS 2015) for their pairs and save
      them there, or set datasets.kisselew.pairs. docs/datasets.md shows how to describe their
      layout. kisselew-open is an open edition.
  lazaridou:
    language: en
    cite: Lazaridou, Marelli, Zamparelli and Baroni (ACL 2013), made from CELEX.
    pairs:
      url: https://raw.githubusercontent.com/leezu/gluon-nlp/0e8c22cc85222540646eff23cddade090b4c93b9/scripts/word_embeddings/datasets/affix_complete_set.txt
      sha256: 49955c6ac2087d9d13488847b57ca0df54c51f08044862ccd39c25d280ee1746
    columns: {pattern: affix, base: stem, base_pos: stemPOS, derived_pos: derivedPOS}
    rating: relatedness_score
    breakdown: [relatedness_class]
  lazaridou-split:
    like: lazaridou
    fold_column: type
  derivbase:
    language: de
    cite: Zeller, Šnajder and Padó (2013), DErivBase; CC BY-SA 3.0.
    pairs:
      url: https://raw.githubusercontent.com/jsnajder/derivsem/dbae8f7980d1a67524256d702454d69fec7eda10/data/pairs-all.txt
      sha256: 7860ee73ed01c5a0629dec13111e257bb1fdadbb43ed03fb43f4f98fc471ad5e
    columns: {base: word1, derived: word2}
    tagged: true
  morphynet-de:
    language: de
    cite: *morphynet
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/deu/deu.derivational.v1.tsv
      sha256: 21a5fb2432e14fd995cc3ce1b44fef0f975c25c2e8368232df006395cf97033c
    format: morphynet
    largest: 30
  morphynet-ca:
    like: morphynet-de
    language: ca
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/cat/cat.derivational.v1.tsv
      sha256: 0e6684d077249ce846a8dea67fb3fa5fca70dcdbf9bd0464c6bd654e392f6465
  morphynet-cs:
    like: morphynet-de
    language: cs
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/ces/ces.derivational.v1.tsv
      sha256: c0bc0cdcfaedf347307accaba00e4994463589a69ea7b3c561408e04fe3feef1
  morphynet-en: # we have not seen this file at this commit, so it has no checksum
    like: morphynet-de
    language: en
    pairs: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/eng/eng.derivational.v1.tsv
  morphynet-es:
    like: morphynet-de
    language: es
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/spa/spa.derivational.v1.tsv
      sha256: 1f1d98ec6ffa7ba1ef55dcae1db3d98931f749db5390c810887c71f80a20d519
  morphynet-fi:
    like: morphynet-de
    language: fi
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/fin/fin.derivational.v1.tsv
      sha256: 77e4a244952e9b42b466d50919a2ccbb1e6dbc3c49acddec22b8dcd8e29b1df8
  morphynet-fr:
    like: morphynet-de
    language: fr
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/fra/fra.derivational.v1.tsv
      sha256: eaf40688e3175f21d05ee89fe3669d6f3b224e6a99b43260e24e0e1744563447
  morphynet-hbs:
    like: morphynet-de
    language: hbs
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/hbs/hbs.derivational.v1.tsv
      sha256: 0d2377f05510291bb34040c7d2ce6e4d74cd304f8acad5f4ff32a3f7c1da2d55
  morphynet-hu:
    like: morphynet-de
    language: hu
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/hun/hun.derivational.v1.tsv
      sha256: f384851548867484c94988f499a7645189d93d030993cc6cf06e53ee70975791
  morphynet-it:
    like: morphynet-de
    language: it
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/ita/ita.derivational.v1.tsv
      sha256: b0988c57afdaef185bf6d9e557f994d9c960b634eb6cf9f5040c1de02f66ed99
  morphynet-mn:
    like: morphynet-de
    language: mn
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/mon/mon.derivational.v1.tsv
      sha256: baa8dae98ee6aa89c7833a52b7a84e5527dc73109e435f99578f023d06e7e446
  morphynet-pl:
    like: morphynet-de
    language: pl
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/pol/pol.derivational.v1.tsv
      sha256: 98e38d08941449f4dbc0a24ab83f40236b5a442fb48f495179f8075da55890a2
  morphynet-pt:
    like: morphynet-de
    language: pt
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/por/por.derivational.v1.tsv
      sha256: 2c9a92f63e23de9d7390cc2a43611ca041db31fef121a50e4af0344d1aa55c52
  morphynet-ru: # no checksum, as for morphynet-en
    like: morphynet-de
    language: ru
    pairs: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/rus/rus.derivational.v1.tsv
  morphynet-sv:
    like: morphynet-de
    language: sv
    pairs:
      url: https://raw.githubusercontent.com/kbatsuren/MorphyNet/378144f64df58c78db5245af19d16a511ccecf3a/swe/swe.derivational.v1.tsv
      sha256: 630bf9cca44096ab0d331c6a50d577cb575ce804852cebd150ec65aaad4edfb7
