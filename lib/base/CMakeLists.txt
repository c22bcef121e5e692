cfgprof_layer(base LIBRARIES fmt::fmt tl::expected Threads::Threads)
