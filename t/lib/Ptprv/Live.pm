# A test that records this machine, or that depends on real time, has the line `use Ptprv::Live;`.
# scripts/run-tests runs such tests one at a time, and all other tests in parallel.
package Ptprv::Live;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);

use Ptprv::Test;

our @EXPORT = qw(why_not_live);

my $PIDS_NEEDED = 16_000;

# Rows are in the order of their ids, which is the order of birth unless the ids wrap around. So
# where they might during this test, root has them begin again now.
sub avoid_wrapping_pids () {
	my ($last, $most) = map { -e $_ ? 0 + slurp($_) : 0 } map { "/proc/sys/kernel/$_" } qw(ns_last_pid pid_max);
	return if $last < $most - $PIDS_NEEDED;
	open my $file, '>', '/proc/sys/kernel/ns_last_pid' or return;
	print {$file} 300;
	return close $file;
}

avoid_wrapping_pids() if $0 =~ /\.t\z/;

# Why tracepoints cannot be recorded on all CPUs here, or ''. Plain perf is the judge.
sub why_not_live () {
	croak "$0 records, so it needs the line: use Ptprv::Live;" if $0 =~ /\.t\z/ && !main->can('why_not_live');
	state $status = run(qw(perf stat -a -e sched:sched_switch true))->{status};
	return $status ? 'perf may not record tracepoints here; run as root' : '';
}

1;
