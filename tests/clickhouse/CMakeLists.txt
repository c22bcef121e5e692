# The cases tagged [.server] are run by end_to_end/clickhouse_test.py, once for each kind of server.
cfgprof_test(clickhouse USES pipeline)
