# Builds the program, the wheels and the npm packages for a version's tag, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x64 }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64 }
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # On Linux it builds in a container with an old C library, so that the program starts on most systems.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: 2_28
      - name: Take the program from the wheel
        run: |
          python -m zipfile --extract dist/*.whl wheel
          mkdir "dist/${{ matrix.platform }}"
          cp wheel/*.data/scripts/trodden* "dist/${{ matrix.platform }}/"
      - name: See that it starts
        run: |
          python -m pip install dist/*.whl
          trodden --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Pack
        run: |
          chmod +x dist/*/trodden*
          npm ci --prefix typescript
          TRODDEN_PROGRAM="$PWD/dist/linux-x64/trodden" npm run --prefix typescript build
          programs=()
          for program in dist/*/trodden*; do
            platform=$(basename "$(dirname "$program")")
            programs+=("$platform=$program")
            tar --create --gzip --file "dist/trodden-$platform.tar.gz" LICENSE --directory "dist/$platform" "$(basename "$program")"
          done
          node typescript/pack.js dist "${programs[@]}"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*.whl dist/*.tgz dist/*.tar.gz
