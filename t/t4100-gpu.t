# GPU logs: every view holds what the JSON says, as worked out here with another parser.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use List::Util qw(max min sum0 uniqnum);
use Test::More;

use Ptprv::GpuLog qw(iteration kernel log_text random_log);
use Ptprv::Test;

my ($ITERATION, $PHASE, $KERNEL, $BLOCKS, $NUMBER, $RESIDENT) = 75_000_200 .. 75_000_205;
my ($THREADS, $KERNEL_ROWS, $SM_ROWS, $BLOCK_ROWS) = 2 .. 5;
my $LAUNCH_TAG = 6;
my %PHASES = (copy_in => 'Copy in', execute => 'Execute', copy_out => 'Copy out');

sub ns (@seconds) { return map { 0 + sprintf('%.9f', $_) =~ tr/.//dr } @seconds }

sub expect_iteration ($want, $who, $entry, $number) {
	push @{ $want->{iterations} }, [$who, ns(@{ $entry->{cpu_times} }), $number];
	push @{ $want->{phases} }, [$who, ns(@{ $entry->{"${_}_times"} }), $PHASES{$_}] for keys %PHASES;
	return;
}

sub expect_kernel ($want, $who, $entry, $name) {
	my ($launch, $returned, $end) = ns(@{ $entry->{cuda_launch_times} });
	my @times = ns(@{ $entry->{block_times} });
	my @blocks = map { [$entry->{block_smids}[$_], @times[2 * $_, 2 * $_ + 1]] }
		keys @{ $entry->{block_smids} };
	my ($first) = grep { $_->[1] == min(@times) } @blocks;
	push @{ $want->{kernels} }, [$who, $launch, $end || max(@times) + 1, $name];
	push @{ $want->{launches} }, [$who, $launch, $returned, $name];
	push @{ $want->{arrows} }, [$who, $launch, "SM $first->[0]", $first->[1], $name];
	for my $i (keys @blocks) {
		my ($sm, $begin, $until) = @{ $blocks[$i] };
		$until++ if $until == $begin;
		push @{ $want->{blocks} }, ["SM $sm", $begin, $until, $name];
		push @{ $want->{numbers} }, ["SM $sm", $begin, $until, $i + 1];
		push @{ $want->{on_sm}{"SM $sm"} }, [$begin, $until, $entry->{thread_count}];
	}
	return;
}

sub expect_log ($want, $log) {
	my ($who, $count) = ("$log->{label} " . ($log->{TID} // $log->{PID}), 0);
	for my $entry (grep { %$_ } @{ $log->{times} }) {
		if ($entry->{cpu_times}) {
			expect_iteration($want, $who, $entry, ++$count);
			next;
		}
		expect_kernel($want, $who, $entry, "$log->{label}: " . ($entry->{kernel_name} // 'kernel'));
	}
	my ($release, $delay) = ns($log->{times}[1]{cpu_times}[0], $log->{release_time});
	push @{ $want->{phases} }, [$who, $release - $delay, $release, 'Waiting for release'] if $delay;
	return;
}

sub resident ($sm, @blocks) {
	my ($before, @changes) = 0;
	for my $time (sort { $a <=> $b } uniqnum map { @$_[0, 1] } @blocks) {
		my $threads = sum0 map { $_->[2] } grep { $_->[0] <= $time && $time < $_->[1] } @blocks;
		push @changes, [$sm, $time, $threads] if $threads != $before;
		$before = $threads;
	}
	return @changes;
}

sub owner ($row) { return $row->{name} =~ s/ slot \d+\z//r }

sub drawn ($trace, $application, $type, $how = 'bursts') {
	my @all;
	for my $row ($trace->rows($application)) {
		push @all, map { [owner($row), @$_] } $trace->$how($row, $type);
	}
	return \@all;
}

sub same_set ($got, $want, $name) {
	return same_list([sort map { "@$_" } @$got], [sort map { "@$_" } @$want], $name);
}

sub arrow_of ($trace, $arrow) {
	my ($block) = grep { $_->[0] == $arrow->{received} } $trace->bursts($arrow->{to}, $BLOCKS);
	return [$arrow->{from}{name}, $arrow->{sent}, owner($arrow->{to}), @$block[0, 2]];
}

sub check (@paths) {
	my ($trace, %want) = convert(@paths);
	expect_log(\%want, decode_json(slurp($_))) for @paths;
	same_set(drawn($trace, $THREADS, $ITERATION), $want{iterations}, 'iterations');
	same_set(drawn($trace, $THREADS, $PHASE), $want{phases}, 'phases');
	same_set(drawn($trace, $THREADS, $BLOCKS), $want{launches}, 'launch calls');
	same_set(drawn($trace, $KERNEL_ROWS, $KERNEL), $want{kernels}, 'kernels');
	same_set(drawn($trace, $BLOCK_ROWS, $BLOCKS), $want{blocks}, 'blocks');
	same_set(drawn($trace, $BLOCK_ROWS, $NUMBER), $want{numbers}, 'their numbers');
	same_set(drawn($trace, $SM_ROWS, $RESIDENT, 'changes'),
		[map { resident($_, @{ $want{on_sm}{$_} }) } keys %{ $want{on_sm} }], 'resident threads');
	same_set([map { arrow_of($trace, $_) } $trace->arrows($LAUNCH_TAG)], $want{arrows}, 'arrows');
	return $trace;
}

sub names (@rows) { return [map { $_->{name} } @rows] }

subtest 'three benchmarks as threads' => sub {
	srand 1;
	my $trace = check(map {
		spew("$_.json", random_log({ label => "B$_", tid => 101 + $_, release => 1000 * $_ }, 20))
	} 0 .. 2);
	is(scalar(() = $trace->{err} =~ /warning/g), 1, 'one warning');
	like($trace->{err}, qr/no end is logged for \d+ kernels/, 'of the kernels without an end');
	is_deeply(names($trace->rows($SM_ROWS)), [map { "SM $_" } 0 .. 4], 'an idle SM has a row');
};

subtest 'two as processes, in files of any name' => sub {
	srand 2;
	check(map { spew("perf$_.data", random_log({ label => "P$_", pid => $_, tid => 0 }, 5)) } 7, 8);
};

subtest 'rows, views and text' => sub {
	spew('a.json', log_text({}, iteration(0, 10, 20, 900, 910, 920),
		kernel('k', 64, [30, 40, 800], [100, 300, 0], [200, 400, 0], [301, 500, 0])));
	my $trace = check('a.json');
	my %view = map { $_ => slurp("out.cfg/$_.cfg") } qw(overview gpu-blocks gpu-occupancy gpu-phase);
	is($trace->{origin}, 0, 'a log may begin at 0');
	unlike($trace->{err}, qr/warning/, 'no warning');
	is_deeply(names($trace->rows_in($view{'gpu-blocks'})), ['A 101', 'SM 0 slot 1', 'SM 0 slot 2'],
		'blocks take as few rows as they can, and their view shows the launching thread');
	is_deeply(names($trace->rows_in($view{'gpu-occupancy'})), ['SM 0'], 'each view has its rows');
	like($view{'gpu-blocks'}, qr/tag_msg[ ]1[ ]$LAUNCH_TAG\n .* comm_lines_enabled[ ]true/msx, 'its arrows');
	like($view{'gpu-phase'}, qr/^window_custom_color_palette \{1:56,80,90\},/m, 'its colours');
	unlike($view{overview}, qr/State As Is/, 'the overview leaves out the unknown states');

	my @events = events('a.json');
	is(scalar @events, 2 * (4 + 2 + 3), '--text has both ends of everything');
	is_deeply([map { "@$_{qw(comm pid tid ns text)}" } grep { $_->{name} eq 'gpu:block_end' } @events],
		[map { 'A 100 101 ' . (300 + 100 * $_) . ' iteration=1 blocks=3 threads=64 '
			. "shared_memory=0 block=$_ sm=0 kernel=A: k" } 0 .. 2], 'with their fields');
};

subtest 'more blocks at once than Paraver has rows' => sub {
	my $trace = convert(spew('a.json',
		log_text({}, kernel('k', 1, [1, 2, 9], ([3, 4, 0]) x 65_540))));
	is(scalar $trace->rows, 65_535, 'every row is used');
	like($trace->{err}, qr/the last 9, from "SM 0 slot 65532" on, are not drawn/, 'a warning');
	is_deeply([$trace->bursts($trace->row('SM 0'), $RESIDENT)], [[3, 4, 65_540]], 'all are counted');
};

for my $figure (4, 6) {
	subtest "the public logs of figure $figure" => sub {
		my @paths = shared("gpu/*_figure_${figure}_*.json")
			or plan skip_all => 'the public recordings are absent';
		check(@paths);
	};
}

done_testing;
