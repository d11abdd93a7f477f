# unit/NAME_test.c is a cmocka program, linked with unit/support/. Any test_NAME.py is a module of unittest cases.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
add_library(unit_support STATIC ${support})
target_include_directories(unit_support PUBLIC unit)
target_link_libraries(unit_support PUBLIC importer PkgConfig::CMOCKA)

file(GLOB units CONFIGURE_DEPENDS unit/*_test.c)
foreach(unit ${units})
  get_filename_component(name ${unit} NAME_WE)
  add_executable(${name} ${unit})
  target_link_libraries(${name} PRIVATE unit_support)
  target_link_options(${name} PRIVATE -fno-lto)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(module ${modules})
  get_filename_component(folder ${module} DIRECTORY)
  get_filename_component(name ${module} NAME_WE)
  add_test(NAME ${folder}/${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder}/${name} PROPERTIES
                       ENVIRONMENT "TR2SQL=$<TARGET_FILE:tr2sql>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
endforeach()
