# The canned queries, the SQL of `diff` and `report` and the report's page are compiled into the program.
file(GLOB query_files CONFIGURE_DEPENDS queries/*.sql)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS importer/analysis/*.sql importer/analysis/*.html)
file(GLOB_RECURSE included_assets CONFIGURE_DEPENDS importer/analysis/*.css importer/analysis/*.js)
add_custom_command(
  OUTPUT ${GENERATED}/analysis/embedded.c
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tools/embed_files.py ${GENERATED}/analysis/embedded.c ${assets}
  DEPENDS tools/embed_files.py tools/canned_queries.py ${query_files} ${assets} ${included_assets}
  VERBATIM)
target_sources(importer PRIVATE ${GENERATED}/analysis/embedded.c)
