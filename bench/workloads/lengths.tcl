# A histogram of line lengths, and the lines in order.
proc summarise {path} {
    set file [open $path]
    set lines [split [read $file] "\n"]
    close $file
    foreach line $lines {
        dict incr histogram [string length [string trim $line]]
    }
    puts "[dict size $histogram] [llength [lsort -unique $lines]]"
}
foreach path $argv { summarise $path }
