# Built by cmake/conda/package, which supplies the version and the pins.
package:
  name: ablate
  version: ${{ env.get("ABLATE_VERSION") }}

source:
  path: ../..

build:
  script:
    # That is the compilers' prefix here, and $CMAKE_ARGS says where the libraries are.
    - unset CONDA_PREFIX
    - >-
      cmake $CMAKE_ARGS -S . -B build -G Ninja -DABLATE_TESTS=OFF -DABLATE_POSTGRES_BIN=.
      -DCMAKE_PREFIX_PATH="$PREFIX" -DABLATE_FONT:STRING=../fonts/DejaVuSans.ttf
    - cmake --build build --parallel "$CMAKE_BUILD_PARALLEL_LEVEL"
    - cmake --install build --strip
    - mkdir -p "$PREFIX/share/bash-completion/completions"
    - build/bin/ablate completion >"$PREFIX/share/bash-completion/completions/ablate"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - nodejs
    - rust
  host:
    - cairo
    - cli11
    - cpp-httplib
    - eigen
    - fmt
    - freetype
    - harfbuzz
    - inja
    - libarchive
    - libboost-devel
    - libcurl
    - libpq
    - libpqxx
    - libsqlite
    - libtorch
    - libutf8proc
    - llvm-openmp
    - nlohmann_json
    - onednn
    - openssl
    - postgresql
    - pugixml
    - yaml-cpp
    - zlib
  run:
    # A workspace's database opens only under the major version that made it.
    - postgresql ${{ postgresql }}.*
    # For comparing two runs' code.
    - diffutils
    # Despite its name, it has DejaVu Sans, the font of figures.
    - font-ttf-dejavu-sans-mono
    # Loaded only to read Parquet, so the build does not see it.
    - libduckdb >=1.5,<2
    - libtorch ${{ libtorch }}
    - onednn ${{ onednn }}
  ignore_run_exports:
    from_package: [cpp-httplib]

tests:
  - files:
      source: [tests/parity/models/llama/]
    script:
      - ablate init studies
      - >-
        ablate run studies/quickstart.yaml --set "model=$PWD/tests/parity/models/llama"
        --set 'seeds=[1]' --set max_new_tokens=2
      - ablate report quickstart -o curves.pdf --figure curves

about:
  summary: Runs ablation studies, and says which choices helped and how sure that is
  license: MIT
  license_file: LICENSE
