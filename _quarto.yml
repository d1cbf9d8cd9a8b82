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
    # In reading order. Every notebook is listed here.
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
          - results/synthetic.ipynb
      - section: "Rényi information"
        contents:
          - measures/kernels.ipynb
          - measures/renyi.ipynb
          - measures/order_two.ipynb
          - measures/tiles.ipynb
          - measures/information.ipynb
          - measures/lanczos.ipynb
          - measures/plain.ipynb
      - section: "Many networks at once"
        contents:
          - training/layers.ipynb
          - training/batches.ipynb
          - training/loop.ipynb
          - training/replay.ipynb
          - training/devices.ipynb
          - training/state.ipynb
          - methods/feeds.ipynb
          - methods/stacking.ipynb
      - section: "MTLS-RED and its rivals"
        contents:
          - methods/scaling.ipynb
          - methods/network.ipynb
          - methods/autoencoder.ipynb
          - methods/mtlsred.ipynb
          - measures/alignment.ipynb
          - methods/mmdae.ipynb
          - methods/coral.ipynb
          - methods/nsae.ipynb
          - methods/trees.ipynb
          - methods/novelty.ipynb
      - section: "ESRand"
        contents:
          - methods/windows.ipynb
          - measures/fourier.ipynb
          - measures/ellipsoid.ipynb
          - measures/axes.ipynb
          - measures/focal.ipynb
          - measures/invariance.ipynb
          - measures/vat.ipynb
          - methods/fourier_projection.ipynb
          - methods/summaries.ipynb
          - methods/esrand.ipynb
      - section: "ESRand's rivals"
        contents:
          - methods/linear_svm.ipynb
          - methods/projected.ipynb
          - methods/dica.ipynb
          - methods/contractive.ipynb
          - methods/undobias.ipynb
          - methods/lresvm.ipynb
          - methods/window_statistics.ipynb
      - section: "Detector"
        contents:
          - methods/conformal.ipynb
          - repeats.ipynb
          - methods/folds.ipynb
          - methods/alarms.ipynb
          - methods/thresholded.ipynb
          - methods/crosses.ipynb
          - methods/rank_distance.ipynb
          - methods/rarity.ipynb
          - methods/excess.ipynb
          - methods/relations.ipynb
          - methods/tree_paths.ipynb
          - methods/detector.ipynb
          - guides/detector_ablation.ipynb
      - section: "WindowClassifier"
        contents:
          - methods/channels.ipynb
          - methods/window_features.ipynb
          - methods/discriminant.ipynb
          - methods/window_classifier.ipynb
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
          - data/sources.ipynb
          - data/records.ipynb
          - data/parquet.ipynb
          - data/marks.ipynb
          - data/header.ipynb
          - data/cells.ipynb
          - data/reader.ipynb
          - data/columns.ipynb
          - data/shortcuts.ipynb
          - data/sampling.ipynb
          - data/separation.ipynb
          - data/audit.ipynb
          - data/atomic.ipynb
          - data/examples.ipynb
      - section: "Inside: the data sets"
        contents:
          - data/catalogue.ipynb
          - data/loading.ipynb
          - data/cache.ipynb
          - data/download.ipynb
          - data/synthetic.ipynb
          - data/families.ipynb
          - data/flow_files.ipynb
          - data/flow_draw.ipynb
          - data/flows.ipynb
          - data/recordings.ipynb
          - data/activities.ipynb
      - section: "Inside: a study"
        contents:
          - study/run.ipynb
          - study/plan.ipynb
          - study/runner.ipynb
          - study/cluster.ipynb
          - study/scores.ipynb
          - study/metrics.ipynb
          - study/verdicts.ipynb
          - study/registry.ipynb
          - study/trials.ipynb
          - study/ranking.ipynb
          - study/choices.ipynb
          - study/classes.ipynb
          - study/provenance.ipynb
          - study/tables.ipynb
          - study/style.ipynb
          - study/fonts.ipynb
          - study/report.ipynb
      - section: "Inside: studies of flows"
        contents:
          - study/flows.ipynb
          - study/designs.ipynb
          - study/splits.ipynb
          - study/detection.ipynb
          - study/family_tables.ipynb
          - study/correlations.ipynb
          - study/sensitivity.ipynb
          - study/latents.ipynb
          - study/claims.ipynb
          - study/flow_advice.ipynb
          - study/flow_report.ipynb
          - study/detector_ablation.ipynb
      - section: "Inside: studies of recordings"
        contents:
          - study/recordings.ipynb
          - study/subjects.ipynb
          - study/levels.ipynb
          - study/recognisers.ipynb
          - study/recording_rivals.ipynb
          - study/subject_trials.ipynb
          - study/esrand_claims.ipynb
          - study/recording_figures.ipynb
          - study/recording_report.ipynb
          - study/window_ablation.ipynb
      - section: "Inside: the commands"
        contents:
          - data/ingest/labels.ipynb
          - app/roles.ipynb
          - data/ingest/choice.ipynb
          - data/ingest/features.ipynb
          - data/ingest/candidates.ipynb
          - data/ingest/profile.ipynb
          - app/streams.ipynb
          - app/gather.ipynb
          - app/evaluate.ipynb
          - app/model.ipynb
          - app/fit.ipynb
          - app/tally.ipynb
          - app/carried.ipynb
          - app/outputs.ipynb
          - app/new_rows.ipynb
          - app/predict.ipynb
          - app/calibrate.ipynb
          - app/state.ipynb
          - app/model_file.ipynb
          - app/options.ipynb
          - app/cli.ipynb
          - app/transcript.ipynb
      - section: "Inside: common parts"
        contents:
          - api.ipynb
          - methods/inputs.ipynb
          - methods/settings.ipynb
          - methods/class_scores.ipynb
          - training/progress.ipynb
          - memory.ipynb
          - processes.ipynb
          - measures/threads.ipynb
