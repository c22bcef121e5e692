#pragma once

#include "options/command_line.h"

namespace cfgprof {

void add_record_command(Command& program);
void add_import_command(Command& program);
void add_merge_command(Command& program);
void add_top_command(Command& program);
void add_report_command(Command& program);
void add_diff_command(Command& program);
void add_estimate_command(Command& program);
void add_list_command(Command& program);
void add_export_command(Command& program);
void add_status_command(Command& program);
void add_serve_command(Command& program);
void add_clickhouse_command(Command& program);

}  // namespace cfgprof
