# A function of ours would otherwise replace one of the same name inside a shared library.
target_link_options(importer INTERFACE LINKER:--exclude-libs,libimporter.a)

# The one replacement that is meant: see the file. It is kept from the optimiser, which knows malloc by its name.
set_source_files_properties(importer/cli/allocator.c PROPERTIES COMPILE_OPTIONS "-fno-lto;-fno-builtin")
if(TR2SQL_SANITIZE) # A sanitizer has its own allocator.
  set_source_files_properties(importer/cli/allocator.c PROPERTIES HEADER_FILE_ONLY ON)
endif()
