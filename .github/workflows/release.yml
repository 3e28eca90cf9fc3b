# A tag vX.Y.Z, of the version in Cargo.toml, makes a release. Run by hand, this only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, runner: macos-latest, target: aarch64-apple-darwin }
          - { platform: win32-x64, runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --out dist
      - name: Take the binary out of the wheel, and try it
        env:
          BINARY: dist/sdkshift-${{ matrix.platform }}${{ matrix.suffix }}
        run: |
          python -m zipfile --extract dist/*.whl wheel
          cp wheel/*.data/scripts/sdkshift* "$BINARY"
          chmod +x "$BINARY"
          "$BINARY" diff --from fixtures/sdks/openstack-3.12.0 --to fixtures/sdks/openstack-3.12.1 fixtures/sample > sample.patch
          git apply --check sample.patch
          python -m pip install dist/*.whl
          sdkshift --version
      - uses: actions/upload-artifact@v6
        with:
          name: build-${{ matrix.platform }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          pattern: build-*
          merge-multiple: true
          path: dist
      - name: Pack for npm, and list the hashes that the Action checks
        working-directory: dist
        run: |
          binaries=()
          for file in sdkshift-{linux,darwin,win32}-*; do
            platform=${file#sdkshift-}
            binaries+=("${platform%.exe}=$file")
          done
          node ../packaging/npm/pack.js "${binaries[@]}"
          npx --yes --package ./sdkshift-*.tgz sdkshift --version
          python3 ../packaging/binary.py hash > SOURCE
          sha256sum sdkshift-* > SHA256SUMS
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist
      - if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          gh release create "$GITHUB_REF_NAME" dist/* --notes-file CHANGELOG.md
