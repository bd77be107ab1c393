# What is installed, and the Debian package.
include(GNUInstallDirs)

set(derived ${PROJECT_BINARY_DIR}/generated)
function(derive what file destination)
    add_custom_command(OUTPUT ${derived}/${file} DEPENDS bisector
                       COMMAND bisector generate ${what} > ${derived}/${file})
    add_custom_target(generate_${what} ALL DEPENDS ${derived}/${file})
    install(FILES ${derived}/${file} DESTINATION ${destination})
endfunction()
derive(man bisector.1 ${CMAKE_INSTALL_MANDIR}/man1)
derive(bash bisector ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
derive(schema steps.schema.json ${CMAKE_INSTALL_DATADIR}/bisector)
# Debian's zsh looks in site-functions only under /usr/local.
derive(zsh _bisector ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${derived}/_bisector DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

# `git bisector` runs git-bisector, shows its man page for --help, and loads its completion.
function(install_as_git_command target destination)
    file(CREATE_LINK ${target} ${derived}/git-${target} SYMBOLIC)
    install(FILES ${derived}/git-${target} DESTINATION ${destination})
endfunction()
install(TARGETS bisector)
install_as_git_command(bisector ${CMAKE_INSTALL_BINDIR})
install_as_git_command(bisector ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install_as_git_command(bisector.1 ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN quickstart.sh EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bisector maintainers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs a pipeline many times per commit, keeps the results in reports that\nsurvive any crash, and finds the commit, test or input behind a change.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.34), libcurl4") # loaded at first use, so not found by itself
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, xz-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "erlang-base, gcc, git-lfs, libglib2.0-bin, python3, slurm-client")
include(CPack)
