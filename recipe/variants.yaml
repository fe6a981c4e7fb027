# The package runs wherever conda-forge's GNU Radio does.
c_stdlib: [sysroot]
c_stdlib_version: ["2.17"]
