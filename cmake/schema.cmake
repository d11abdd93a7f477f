# The row types and table descriptions, from the DDL.
file(GLOB schema_files CONFIGURE_DEPENDS schema/*.sql)
add_custom_command(
  OUTPUT ${GENERATED}/store/rows.h ${GENERATED}/store/rows.c
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_schema.py ${GENERATED} ${schema_files}
  DEPENDS tools/generate_schema.py ${schema_files}
  VERBATIM)
target_sources(importer PRIVATE ${GENERATED}/store/rows.h ${GENERATED}/store/rows.c)
