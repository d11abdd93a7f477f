# The row types, the table descriptions and the empty database, from the DDL.
file(GLOB schema_files CONFIGURE_DEPENDS schema/*.sql)
add_custom_command(
  OUTPUT ${GENERATED}/store/rows.stamp
  BYPRODUCTS ${GENERATED}/store/rows.h ${GENERATED}/store/rows.c
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_schema.py ${GENERATED} ${schema_files}
  COMMAND ${CMAKE_COMMAND} -E touch ${GENERATED}/store/rows.stamp
  DEPENDS tools/generate_schema.py ${schema_files}
  VERBATIM)
add_custom_target(schema DEPENDS ${GENERATED}/store/rows.stamp)
add_dependencies(importer schema)
target_sources(importer PRIVATE ${GENERATED}/store/rows.h ${GENERATED}/store/rows.c)
