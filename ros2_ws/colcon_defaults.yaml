# The package is the repository's root, one level up.
build: {base-paths: [".."]}
test: {base-paths: [".."]}
