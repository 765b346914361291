# Logs in the format of cuda_scheduling_examiner. Times are given in ns.
package Ptprv::GpuLog;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Exporter qw(import);
use List::Util qw(max pairs pairmap);

our @EXPORT_OK = qw(iteration kernel log_text random_log);

sub seconds ($ns) { return sprintf '%d.%09d', $ns / 1e9, $ns % 1e9 }
sub time_list (@times) { return '[' . join(',', map { seconds($_) } @times) . ']' }
sub members ($separator, @pairs) { return join $separator, pairmap { qq("$a": $b) } @pairs }

# Takes the begin and the end of each phase.
sub iteration (@times) {
	my @phases = map { time_list(@$_) } pairs @times;
	return '{' . members(', ', copy_in_times => $phases[0], execute_times => $phases[1],
		copy_out_times => $phases[2], cpu_times => time_list(@times[0, -1])) . '}';
}

# A block is [begin, end, SM].
sub kernel ($name, $threads, $launch, @blocks) {
	return '{' . members(', ', defined $name ? (kernel_name => qq("$name")) : (),
		block_count => scalar @blocks, thread_count => $threads, shared_memory => 0,
		cuda_launch_times => time_list(@$launch),
		block_times => time_list(map { @$_[0, 1] } @blocks),
		block_smids => '[' . join(',', map { $_->[2] } @blocks) . ']', cpu_core => 1) . '}';
}

# A tid of 0 stands for a benchmark that ran as a process.
sub log_text ($how, @entries) {
	my %log = (scenario => 'Test', label => 'A', release => 0, pid => 100, tid => 101, %$how);
	return "{\n" . members(",\n", scenario_name => qq("$log{scenario}"),
		benchmark_name => '"Timer Spin"', label => qq("$log{label}"),
		max_resident_threads => 8192, data_size => 0, release_time => seconds($log{release}),
		PID => $log{pid}, $log{tid} ? (TID => $log{tid}) : (),
		times => '[' . join(",\n", '{}', @entries) . "\n]") . '}';
}

# Times on the GPU are multiples of 100 ns, so that many blocks meet or take no time.
sub random_blocks ($from) {
	my @starts = map { 100 * (int($from / 100) + 1 + int rand 20) } 0 .. rand 12;
	return map { [$_, $_ + 100 * int rand 15, (0, 1, 2, 4)[rand 4]] } @starts;
}

sub random_log ($how, $iterations) {
	my ($now, @entries) = 1_000_000_000 + ($how->{release} // 0);
	my $later = sub { $now += 1 + int rand 50 };
	for (1 .. $iterations) {
		my ($done, @kernels) = 0;
		my @times = map { $later->() } 1 .. 3;
		for my $name (('scan', undef, 'sum')[0 .. rand 3]) {
			my @launch = map { $later->() } 1, 2;
			my @blocks = random_blocks($now);
			$done = max($done, map { $_->[1] } @blocks);
			push @launch, rand 2 < 1 ? 0 : ($now = $done + 5);
			push @kernels, kernel($name, 128 << rand 4, \@launch, @blocks);
		}
		$now = max($now, $done);
		push @entries, iteration(@times, map { $later->() } 1 .. 3), @kernels;
	}
	return log_text($how, @entries);
}

1;
