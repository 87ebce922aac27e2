"""The packages that a change adds: declared, locked and installed without running their code.

A change's files never come near the network. Its manifests are read as data (`declarations`), and
the valid entries are written into the trusted commit's. The project's own manager works on those
(`managers`). `installer` keeps the lock files and what is installed in line with a change.
"""
