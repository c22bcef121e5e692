# shellcheck shell=bash disable=SC2154 # scripts/release/libraries sets the variables.
# How each package of sources.txt is built. A recipe runs in the unpacked source, and installs into $prefix.
#
# Libraries under the LGPL are shared files, so that users can replace them, and so are those that are loaded on demand.
# The rest are static.

with_cmake() {
  cmake -B build-release -G Ninja --toolchain "$prefix/toolchain.cmake" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@"
  cmake --build build-release --parallel "$jobs"
  cmake --install build-release
}

run_configure() {
  ./configure --build=x86_64-conda-linux-gnu --host="$target" --prefix="$prefix" --libdir="$prefix/lib" \
    --disable-dependency-tracking "$@"
}

# Debian's patches make some files newer than those that were generated from them.
make() { command make -j "$jobs" ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=: MAKEINFO=: "$@"; }

# Builds only the named folders, which spares the package's programs and tests.
install_from() {
  local folder
  for folder; do make -C "$folder" install; done
}

build_cli11() { with_cmake -DCLI11_BUILD_{TESTS,EXAMPLES,DOCS}=OFF; }
build_eigen3() { with_cmake -DEIGEN_BUILD_DOC=OFF -DCMAKE_Fortran_COMPILER=NOTFOUND; }
build_protozero() { cp -r include/protozero "$prefix/include"; }
build_rapidjson() { with_cmake -DRAPIDJSON_BUILD_{DOC,EXAMPLES,TESTS}=OFF; }
build_robin-map() { with_cmake; }
build_tl-expected() { with_cmake -DEXPECTED_BUILD_{TESTS,PACKAGE}=OFF; }
build_tomlplusplus() { cp -r include/toml++ "$prefix/include"; }
build_xxhash() { cp xxhash.h "$prefix/include"; }
build_fmtlib() { with_cmake -DFMT_{DOC,TEST}=OFF; }

build_zlib() {
  ./configure --prefix="$prefix" --static
  make install
}

build_libzstd() { make -C lib PREFIX="$prefix" ZSTD_LEGACY_SUPPORT=0 install-{static,includes,pc}; }
build_xz-utils() { with_cmake -DXZ_TOOL_{XZ,XZDEC,LZMADEC,LZMAINFO,SCRIPTS}=OFF -DXZ_{NLS,DOC}=OFF; }

build_libcap2() {
  make -C libcap CC="$CC" COPTS="$CFLAGS" BUILD_CC=cc BUILD_{COPTS,CFLAGS,LDFLAGS}= prefix="$prefix" lib=lib PTHREADS=no \
    USE_GPERF=no install-static
}

build_libseccomp() {
  run_configure --disable-static
  install_from include src
  cp libseccomp.pc "$prefix/lib/pkgconfig"
}

build_utf8proc() { with_cmake; }

build_nettle() {
  run_configure --disable-{static,public-key,documentation,openssl}
  make SUBDIRS= install
}

# Only the demanglers, and the table of characters that they use.
build_libiberty() {
  # shellcheck disable=SC2086 # The flags are several words.
  $CC $CFLAGS $LDFLAGS -DHAVE_{STDLIB,STRING,LIMITS,ALLOCA}_H -I include -shared -Wl,-soname,libiberty.so,-z,defs \
    libiberty/{cp-demangle,rust-demangle,safe-ctype}.c -o "$prefix/lib/libiberty.so"
  install -D -m 644 -t "$prefix/include/libiberty" include/{demangle,libiberty,ansidecl}.h
}

build_zycore-c() { with_cmake; }
build_zydis() { with_cmake -DZYAN_SYSTEM_ZYCORE=ON -DZYDIS_BUILD_{EXAMPLES,TOOLS,DOXYGEN}=OFF; }

build_sqlite3() {
  run_configure --disable-{shared,tcl,readline,load-extension}
  cc -o lemon tool/lemon.c # Debian's patch would build this tool for the target.
  cp tool/lempar.c .
  make lib_install sqlite3.pc
  cp sqlite3.h "$prefix/include"
  cp sqlite3.pc "$prefix/lib/pkgconfig"
}

# Readers ask ClickHouse from several threads, and the keys of TLS 1.3 are in one store.
build_mbedtls() {
  scripts/config.py set MBEDTLS_THREADING_C
  scripts/config.py set MBEDTLS_THREADING_PTHREAD
  with_cmake -DENABLE_{PROGRAMS,TESTING}=OFF -DGEN_FILES=OFF -DMBEDTLS_FATAL_WARNINGS=OFF
}

# Distributions name their bundles of authorities differently, but all have them in this folder.
# Not HTTP_ONLY, since debuginfod's client refuses a libcurl without file://.
build_curl() {
  with_cmake -DBUILD_SHARED_LIBS=ON -DCURL_USE_MBEDTLS=ON -DCURL_ZLIB=ON \
    -DCURL_DISABLE_{DICT,FTP,GOPHER,IMAP,IPFS,LDAP,LDAPS,MQTT,POP3,RTSP,SMB,SMTP,TELNET,TFTP}=ON -DUSE_LIBRTMP=OFF \
    -DCURL_CA_PATH=/etc/ssl/certs -DCURL_CA_BUNDLE=none -DCURL_{BROTLI,ZSTD}=OFF -DUSE_{LIBIDN2,NGHTTP2}=OFF \
    -DCURL_USE_{LIBPSL,LIBSSH2,OPENSSL}=OFF -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF \
    -DCMAKE_SHARED_LINKER_FLAGS="$LDFLAGS -Wl,--exclude-libs,ALL"
}

build_json-c() { with_cmake -DBUILD_APPS=OFF -DDISABLE_WERROR=ON; }

build_elfutils() {
  run_configure --enable-libdebuginfod --disable-{debuginfod,nls,demangler,debuginfod-ima-verification} \
    --with-{zlib,zstd,lzma} --without-bzlib
  install_from config lib libelf libcpu backends libebl libdwelf libdwfl libdw debuginfod
  cp libelf/elf.h "$prefix/include" # That of glibc 2.28 lacks newer machines and relocations.
}

build_libbpf() { make -C src BUILD_STATIC_ONLY=y PREFIX="$prefix" LIBSUBDIR=lib install; }

build_libmicrohttpd() {
  run_configure --disable-{static,https,doc,examples,tools,curl,bauth,dauth,postprocessor,httpupgrade}
  make install
}

build_libpfm4() {
  make -C lib ARCH="${architecture/aarch64/arm64}" CC="$CC" DBG= OPTIM="$CFLAGS" PREFIX="$prefix" LDCONFIG=true install
  cp -r include/perfmon "$prefix/include"
}
