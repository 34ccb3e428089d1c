name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  TORCH_INDEX: https://download.pytorch.org/whl/cpu

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: mamba-org/setup-micromamba@v2  # For .ci/newest-python.
        with:
          init-shell: none
      # Ubuntu forbids the namespaces that bubblewrap needs, and the tests of it may not be skipped.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('lmcourse/models/pretrained/hub.py') }}
      - run: .ci/run

  student:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt .
      - name: Copy, run and update the lessons
        working-directory: ${{ runner.temp }}
        run: |
          lmcourse init "my lessons"
          lmcourse refresh "my lessons"/0[014]_*.ipynb "my lessons/homework/hw1.ipynb"
          lmcourse update "my lessons"
          lmcourse compare toy --models ngram,loglinear,rnn

  # Set the repository's variable SITE_URL, and choose GitHub Actions as the source of its Pages.
  site:
    if: github.event_name == 'push' && vars.SITE_URL != ''
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: pages
    environment: github-pages
    permissions:
      contents: read
      pages: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Lesson 16's handout has Japanese and an emoji.
      - run: sudo apt-get update && sudo apt-get install -y fonts-noto-cjk fonts-noto-color-emoji
      - run: python -m pip install --extra-index-url "$TORCH_INDEX" -c constraints.txt -e '.[site]'
      - run: lmcourse site --out build/site --url "$SITE_URL" --course "$COURSE"
        env:
          COURSE: ${{ vars.COURSE || 'course.toml' }}
          SITE_URL: ${{ vars.SITE_URL }}
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/site
      - uses: actions/deploy-pages@v4
