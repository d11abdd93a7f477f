# Decoders for the .proto files beside the formats: formats/x/y.proto gives "formats/x/y.pb-c.h".
find_program(PROTOC protoc REQUIRED)
file(GLOB_RECURSE protos CONFIGURE_DEPENDS importer/*.proto)
foreach(proto ${protos})
  file(RELATIVE_PATH stem ${PROJECT_SOURCE_DIR}/importer ${proto})
  string(REGEX REPLACE "\\.proto$" ".pb-c" stem ${GENERATED}/${stem})
  add_custom_command(
    OUTPUT ${stem}.c ${stem}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${GENERATED}
    COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/importer --c_out=${GENERATED} ${proto}
    DEPENDS ${proto}
    VERBATIM)
  set_source_files_properties(${stem}.c PROPERTIES COMPILE_OPTIONS -w)
  target_sources(importer PRIVATE ${stem}.c ${stem}.h)
endforeach()
