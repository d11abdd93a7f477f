# A function of ours would otherwise replace one of the same name inside a shared library.
target_link_options(importer INTERFACE LINKER:--exclude-libs,libimporter.a)
