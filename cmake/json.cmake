# Old writers of Perfetto traces give the value of a debug annotation as JSON.
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
target_link_libraries(importer PUBLIC PkgConfig::YAJL)
