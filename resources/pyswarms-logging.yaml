# A logging configuration that changes nothing. Without one, pyswarms replaces the root logger's
# handlers and writes report.log into the working folder.
version: 1
incremental: true
