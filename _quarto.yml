# `make site` runs the notebooks, copies them to _proc/ beside this file, and renders them there.
project:
  type: website
  output-dir: _site

lang: en-GB

execute:
  enabled: false

format:
  html:
    # The default theme and a local KaTeX load nothing from the network.
    theme: default
    css: styles.css
    toc: true
    toc-depth: 2
    tbl-colwidths: false
    code-summary: The code of this figure
    html-math-method:
      method: katex
      url: /katex/
    grid:
      sidebar-width: 250px
      body-width: 940px
      margin-width: 190px

website:
  title: domgen
  page-navigation: true
  search:
    location: navbar
    type: overlay
  navbar:
    background: light
    left:
      - text: Scorecard
        href: scorecard.ipynb
      - text: Performance
        href: guides/performance.ipynb
  sidebar:
    style: floating
    collapse-level: 1
    # In reading order. `make site` adds any other notebook after the last one of its folder.
    contents:
      - index.ipynb
      - scorecard.ipynb
      - section: "Guides"
        contents:
          - guides/detect_attacks.ipynb
          - guides/recognise_activities.ipynb
          - guides/mi_loss.ipynb
          - guides/extend.ipynb
          - guides/get_data.ipynb
          - guides/gpu_and_cluster.ipynb
          - run.ipynb
      - section: "Results"
        contents:
          - results/ciciomt.ipynb
          - results/ciciot.ipynb
          - results/ciciot+ciciomt.ipynb
          - results/cicids2018.ipynb
          - results/dsa.ipynb
          - results/hapt.ipynb
          - results/wisdm.ipynb
          - results/synthetic.ipynb
          - results/shortcut.ipynb
      - section: "Experiments on the papers"
        contents:
          - guides/mi_effect.ipynb
          - guides/mi_gap.ipynb
          - guides/mi_shortcut.ipynb
          - guides/esrand_gap.ipynb
      - section: "Rényi information"
        contents:
          - measures/information/kernels.ipynb
          - measures/information/renyi.ipynb
          - measures/information/order_two.ipynb
          - measures/information/mutual_information.ipynb
          - measures/information/lanczos.ipynb
      - section: "Many networks at once"
        contents:
          - training/layers.ipynb
          - training/loop.ipynb
          - training/replay.ipynb
          - training/devices.ipynb
          - methods/networks/stacking.ipynb
      - section: "MTLS-RED and its rivals"
        contents:
          - methods/scaling.ipynb
          - methods/networks/network.ipynb
          - methods/networks/mtlsred.ipynb
          - measures/information/alignment.ipynb
          - methods/networks/domain_matching.ipynb
          - methods/networks/nsae.ipynb
          - methods/networks/modern_rivals.ipynb
          - methods/trees.ipynb
          - methods/tree_arrays.ipynb
          - methods/detector/benign_only.ipynb
      - section: "ESRand"
        contents:
          - methods/windows.ipynb
          - measures/geometry/fourier.ipynb
          - measures/geometry/ellipsoid.ipynb
          - measures/geometry/focal.ipynb
          - measures/geometry/vat.ipynb
          - methods/esrand/fourier_projection.ipynb
          - methods/esrand/esrand.ipynb
      - section: "ESRand's rivals"
        contents:
          - methods/esrand/projected.ipynb
          - methods/esrand/dica.ipynb
          - methods/esrand/contractive.ipynb
          - methods/esrand/undobias.ipynb
          - methods/esrand/lresvm.ipynb
      - section: "Detector"
        contents:
          - methods/detector/conformal.ipynb
          - repeats.ipynb
          - methods/detector/alarms.ipynb
          - methods/detector/synthetic_attacks.ipynb
          - methods/detector/excess.ipynb
          - methods/detector/suspects.ipynb
          - methods/detector/known_attacks.ipynb
          - methods/detector/forests.ipynb
          - methods/detector/detector.ipynb
          - guides/detector_ablation.ipynb
          - guides/detector_robustness.ipynb
      - section: "WindowClassifier"
        contents:
          - methods/window_classifier/channels.ipynb
          - methods/window_classifier/window_features.ipynb
          - methods/window_classifier/discriminant.ipynb
          - methods/window_classifier/window_classifier.ipynb
          - guides/window_ablation.ipynb
      - section: "Reference"
        contents:
          - guides/public_names.ipynb
          - guides/command_line.ipynb
          - guides/file_formats.ipynb
          - guides/model_files.ipynb
          - guides/departures.ipynb
          - guides/performance.ipynb
          - guides/citing.ipynb
      - section: "Inside: reading data"
        contents:
          - data/dataset.ipynb
          - data/errors.ipynb
          - data/sources.ipynb
          - data/text_tables.ipynb
          - data/parquet.ipynb
          - data/cells.ipynb
          - data/reader.ipynb
          - data/columns.ipynb
          - data/ingest/pipeline.ipynb
          - data/ingest/sampling.ipynb
          - data/ingest/shortcuts.ipynb
          - data/audit.ipynb
          - data/atomic.ipynb
          - data/examples.ipynb
      - section: "Inside: the data sets"
        contents:
          - data/datasets/catalogue.ipynb
          - data/datasets/loading.ipynb
          - data/datasets/cache.ipynb
          - data/datasets/download.ipynb
          - data/datasets/synthetic.ipynb
          - data/ingest/families.ipynb
          - data/datasets/published.ipynb
      - section: "Inside: a study"
        contents:
          - study/run.ipynb
          - study/plan.ipynb
          - study/runner.ipynb
          - study/cluster.ipynb
          - study/scores.ipynb
          - study/verdicts.ipynb
          - study/registry.ipynb
          - study/model.ipynb
          - study/splits.ipynb
          - study/engine.ipynb
          - study/report/ranking.ipynb
          - study/selection.ipynb
          - study/time_study.ipynb
          - study/table_study.ipynb
          - study/provenance.ipynb
          - study/report/tables.ipynb
          - study/report/style.ipynb
          - study/report/page.ipynb
      - section: "Inside: studies of flows"
        contents:
          - study/flow_study.ipynb
          - study/papers/designs.ipynb
          - study/protocols/families.ipynb
          - study/protocols/detection.ipynb
          - study/report/family_tables.ipynb
          - study/papers/mtlsred_figures.ipynb
          - study/papers/sensitivity.ipynb
          - study/papers/mtlsred_claims.ipynb
          - study/report/flow_report.ipynb
      - section: "Inside: studies of recordings"
        contents:
          - study/recording_study.ipynb
          - study/protocols/subjects.ipynb
          - study/protocols/levels.ipynb
          - study/rivals.ipynb
          - study/papers/esrand_claims.ipynb
          - study/papers/recording_figures.ipynb
          - study/report/recording_report.ipynb
      - section: "Inside: the commands"
        contents:
          - data/ingest/labels.ipynb
          - data/ingest/roles.ipynb
          - data/ingest/column_plan.ipynb
          - data/ingest/features.ipynb
          - data/ingest/profile.ipynb
          - data/ingest/times.ipynb
          - data/ingest/gather.ipynb
          - app/evaluate.ipynb
          - app/fit.ipynb
          - app/suspect_rows.ipynb
          - app/label_scores.ipynb
          - app/outputs.ipynb
          - app/new_rows.ipynb
          - app/drift.ipynb
          - app/explanations.ipynb
          - app/predict.ipynb
          - app/calibrate.ipynb
          - app/model_file.ipynb
          - app/format_1.ipynb
          - app/options.ipynb
          - app/cli.ipynb
      - section: "Inside: common parts"
        contents:
          - api.ipynb
          - methods/inputs.ipynb
          - progress.ipynb
          - escaping.ipynb
          - measures/geometry/neighbours.ipynb
          - processes.ipynb
          - measures/threads.ipynb
