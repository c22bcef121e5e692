# The cases tagged [.server] are run by end_to_end/storing/clickhouse_test.py, once for each kind of server.
cfgprof_test(ship USES storage)
