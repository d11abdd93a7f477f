# What `cmake --install` and `cpack` deliver. The schema and the queries are inside the program; the copies of the
# queries are for the stock sqlite3 shell.
include(GNUInstallDirs)

install(TARGETS tr2sql)
install(DIRECTORY queries DESTINATION ${CMAKE_INSTALL_DATADIR}/tr2sql FILES_MATCHING PATTERN "*.sql")
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tr2sql)

# The man page is made from the program's own --help, so the two cannot differ.
install(CODE "execute_process(
  COMMAND \"${Python3_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/tools/generate_man_page.py\" \"$<TARGET_FILE:tr2sql>\"
  OUTPUT_FILE \"${PROJECT_BINARY_DIR}/tr2sql.1\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/tr2sql.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tr2sql project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Imports Perfetto, perf, simpleperf, pprof and Ark profiles into one\nordinary SQLite file, and answers questions about them.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, libdebuginfod1")
include(CPack)
