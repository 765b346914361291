# On simulated machines, the summary's figures are those worked out here from the simulator's truth,
# one stretch between two changes at a time. PTPRV_SEED=N tries other runs.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(all any first sum0);
use Test::More;

use Ptprv::Simulator;
use Ptprv::Summary;
use Ptprv::Test;

my ($TID, $OWNER, $CALL, $INTERRUPT, $PLACE) = (6400100 .. 6400102, 75000010, 75000011);
my ($MHZ, $REQUESTED, $ENTERED, $DEEPEST, $REASON) = (75000020 .. 75000023, 75000025);
my ($IDLE, $RUNNING, $NOT_ALIVE, $RUNNABLE, $BLOCKED, $DISK) = (0, 1, 2, 7, 9, 12);
my @TIDS = (1000 .. 1004);
my @CPUS = (0 .. 2);
my ($truth, %marks, @stretches);

# Nested regions of work, and waits, at moments when the thread runs.
sub mark_thread ($tid) {
	my @times = map { $_->[0] + 7 } grep { $_->[1] == $RUNNING } @{ $truth->{changes}{"thread $tid"}{state} };
	my @marks;
	# An exec would end them.
	@times = grep { $_ > $truth->{changes}{"thread $TIDS[1]"}{state}[1][0] } @times;
	while ((my @t = splice @times, 0, 5) == 5) {
		push @marks, [$t[0], begin => 'outer'], [$t[1], begin => 'inner'], [$t[2], 'end'], [$t[3], 'end'],
			[$t[3] + 1, wait => 'barrier'], [$t[4], 'end'];
	}
	return $tid => \@marks;
}

# Each stretch has its begin, its ns, and what every row shows meanwhile.
sub cut_into_stretches ($end) {
	my (%changes, %rows, %open);
	for my $row (keys %{ $truth->{changes} }) {
		while (my ($view, $list) = each %{ $truth->{changes}{$row} }) {
			push @{ $changes{ $_->[0] } }, [$row, $view, $_->[1]] for @$list;
		}
	}
	for my $tid (@TIDS) {
		for my $mark (@{ $marks{$tid} }) {
			$mark->[2] ? push @{ $open{$tid} }, $mark : pop @{ $open{$tid} };
			push @{ $changes{ $mark->[0] } }, ["thread $tid", open => [@{ $open{$tid} }]];
		}
	}
	# A woken thread is in the queue of the CPU on which it next runs.
	for my $arrow (@{ $truth->{arrows}{2} }) {
		push @{ $changes{ $arrow->[0] } }, [$arrow->[3], "queue $arrow->[1]", is_ours($arrow)];
		push @{ $changes{ $arrow->[1] } }, [$arrow->[3], "queue $arrow->[1]", ''];
	}
	my @times = ((sort { $a <=> $b } keys %changes), $end);
	@stretches = ();
	for my $i (0 .. $#times - 1) {
		my %before = %rows;
		for my $change (@{ $changes{ $times[$i] } }) {
			my ($row, $view, $value) = @$change;
			my $shown = $rows{$row} = { %{ $rows{$row} // {} }, $view => $value };
			delete $shown->{$view} if $value eq '';
			$shown->{ousted} = $value == $RUNNABLE && $before{$row}{$PLACE} if $view eq 'state';
		}
		push @stretches, { %rows, begin => $times[$i], ns => $times[$i + 1] - $times[$i] };
	}
	return;
}

sub arrival ($arrow) {
	return first { $_->[0] == $arrow->[1] } @{ $truth->{changes}{ $arrow->[3] }{$TID} };
}

sub is_ours ($arrow) { return arrival($arrow)->[1] =~ /^solver/ ? 1 : '' }
sub waits ($thread) { return any { $_->[1] eq 'wait' } @{ $thread->{open} // [] } }

sub part_of ($now, $thread) {
	return 'blocked_ns' if $thread->{state} == $BLOCKED || $thread->{state} == $DISK;
	return $thread->{ousted} && $now->{ lc $thread->{ousted} }{$TID} ? 'preempted_ns' : 'queued_ns'
		if $thread->{state} == $RUNNABLE;
	return { IRQ => 'irq_ns', 'Soft IRQ' => 'softirq_ns' }->{ $now->{ lc $thread->{$PLACE} }{$OWNER} }
		// ($thread->{$CALL} eq 'solver' ? 'own_ns' : 'syscall_ns');
}

# By tid, by a region's name, and by "NAME BEGIN".
sub ledgers () {
	my %ledgers;
	for my $now (@stretches) {
		for my $tid (grep { ($now->{"thread $_"}{state} // $NOT_ALIVE) != $NOT_ALIVE } @TIDS) {
			my $thread = $now->{"thread $tid"};
			my $mhz = $thread->{$PLACE} && $now->{ lc $thread->{$PLACE} }{$MHZ};
			for my $key ($tid, map { ($_->[2], "$_->[2] $_->[0]") } @{ $thread->{open} // [] }) {
				$ledgers{$key}{$_} += $now->{ns} for part_of($now, $thread), $thread->{state};
				$ledgers{$key}{cycles} += $now->{ns} * ($mhz // 0);
			}
		}
	}
	return \%ledgers;
}

sub check_ledgers ($summary) {
	my $ledgers = ledgers();
	my %rows = (%{ by($summary->{threads}, 'tid') }, %{ by($summary->{regions}, 'name') },
		map { ("$_->{name} " . ($summary->{origin_ns} + $_->{begin_ns}) => $_) } @{ $summary->{slowest} });
	my @keys = sort keys %rows;
	same_list([map { [$_, $rows{$_}->@{@PARTS}] } @keys],
		[map { [$_, map { $_ // 0 } $ledgers->{$_}->@{@PARTS}] } @keys], 'parts of threads, names and instances');
	is_deeply([grep { abs($rows{$_}{mhz} - $ledgers->{$_}{cycles} / $ledgers->{$_}{$RUNNING}) > 1e-5 } @keys],
		[], 'their MHz');
	same_list([map { [$rows{$_}->@{qw(running_ns runnable_ns sleeping_ns uninterruptible_ns)}] } @TIDS],
		[map { [$ledgers->{$_}->@{ $RUNNING, $RUNNABLE, $BLOCKED, $DISK }] } @TIDS], 'states');
	for my $name (qw(outer inner barrier)) {
		my @lengths = sort { $b <=> $a }
			map { sum0 grep { defined } $ledgers->{$_}->@{@PARTS} } grep { /^$name / } keys %$ledgers;
		same_spread($rows{$name}, \@lengths, $name);
		same_list([map { $_->{duration_ns} } grep { $_->{name} eq $name } @{ $summary->{slowest} }],
			[@lengths[0 .. 4]], 'its slowest');
	}
	return;
}

# Who takes a CPU from the program now, and from what kind of thread; or nothing.
sub theft ($now, $number) {
	my $cpu = $now->{"cpu $number"};
	my ($command, $tid) = split ' ', $cpu->{$TID} // return;
	if ($command eq 'solver') {
		return if !$cpu->{$INTERRUPT};
		return ($cpu->{$INTERRUPT}, waits($now->{"thread $tid"}) ? 'waiting' : 'working');
	}
	my @ousted = grep { ($_->{ousted} // '') eq "CPU $number" } map { $now->{"thread $_"} // () } @TIDS;
	return if !@ousted && !any { /^queue/ } keys %$cpu;
	return ($command, @ousted && (all { waits($_) } @ousted) ? 'waiting' : 'working');
}

sub check_noise ($summary) {
	my (%by_cpu, %overall);
	for my $now (@stretches) {
		for my $cpu (@CPUS) {
			my @theft = theft($now, $cpu) or next;
			$_ += $now->{ns} for $by_cpu{"CPU $cpu @theft"}, $overall{"@theft"};
		}
	}
	same_list([sort @{ columns($summary->{noise_by_cpu}, qw(cpu thief victim total_ns)) }],
		[sort map { "$_ $by_cpu{$_}" } keys %by_cpu], 'thefts by CPU');
	same_list([sort @{ columns($summary->{noise}, qw(thief victim total_ns)) }],
		[sort map { "$_ $overall{$_}" } keys %overall], 'and overall');
	return;
}

sub migrations ($tid) {
	my @places = grep { $_ } map { $_->[1] } @{ $truth->{changes}{"thread $tid"}{$PLACE} };
	return scalar grep { $places[$_] ne $places[$_ - 1] } 1 .. $#places;
}

sub check_placement ($summary) {
	my $core = sum0 map { $_->{ns} }
		grep { ($_->{'cpu 0'}{$TID} // '') =~ /^solver/ && ($_->{'cpu 1'}{$TID} // '') =~ /^solver/ } @stretches;
	same_list([sort @{ columns($summary->{placement}, qw(thread migrations)) }],
		[map { "solver $_ " . migrations($_) } @TIDS], 'migrations');
	return is(by($summary->{sharing}, 'kind')->{core}{shared_ns}, $core, 'the shared core');
}

sub check_wakeups ($summary, $view) {
	my %delays;
	for my $arrow (grep { is_ours($_) } @{ $truth->{arrows}{2} }) {
		my ($state, $sleep) = map {
			(grep { $_->[0] < $arrow->[1] && $_->[1] ne '' } @{ $truth->{changes}{ $arrow->[3] }{$_} })[-1]
		} 'state', $view;
		my $from = $state->[1] != $IDLE ? 'busy' : $sleep && $sleep->[0] > $state->[0] ? $sleep->[1] : 'idle';
		push @{ $delays{$from} }, $arrow->[1] - $arrow->[0];
	}
	my $rows = by($summary->{wakeups}, 'from');
	same_list([sort keys %$rows], [sort keys %delays], 'what CPUs were before a wake-up');
	same_spread($rows->{$_}, $delays{$_}, "delays from $_") for sort keys %delays;
	return;
}

sub sleeps_of ($cpu) {
	my ($sleep, %ns, %count) = (0);
	my %deepest = map { @$_ } @{ $truth->{points}{"cpu $cpu"}{$DEEPEST} // [] };
	for my $now (@stretches) {
		my $shown = $now->{"cpu $cpu"};
		$ns{"$deepest{ $now->{begin} } deepest of the core"} += $sleep if $deepest{ $now->{begin} };
		$sleep = $shown->{$ENTERED} ? $sleep + $now->{ns} : 0;
		$ns{"$shown->{$REQUESTED} requested"} += $now->{ns} if $shown->{$REQUESTED};
		$ns{"$shown->{$ENTERED} entered"} += $now->{ns} if $shown->{$ENTERED};
	}
	$count{"$_ deepest of the core"}++ for values %deepest;
	$count{"$_->[1] requested"}++ for @{ $truth->{changes}{"cpu $cpu"}{$REQUESTED} };
	$count{"$_->[1] entered"}++ for @{ $truth->{changes}{"cpu $cpu"}{$ENTERED} };
	return map { ["CPU $cpu", $_, $count{$_}, $ns{$_}] } keys %ns;
}

sub check_power ($summary, @sources) {
	my (@sleeps, %overall, %reasons) = map { sleeps_of($_) } @CPUS;
	$overall{ $_->[1] } += $_->[3] for @sleeps;
	$reasons{ $_->[1] }++ for map { @{ $truth->{points}{"cpu $_"}{$REASON} // [] } } @CPUS;
	same_list([sort @{ columns($summary->{cstates_by_cpu}, qw(cpu state measure count total_ns)) }],
		[sort map { "@$_" } @sleeps], 'residency by CPU');
	same_list([sort @{ columns($summary->{cstates}, qw(state measure total_ns)) }],
		[sort map { "$_ $overall{$_}" } keys %overall], 'and overall');
	is_deeply({ map { $_->@{qw(reason count)} } @{ $summary->{wake_reasons} } }, \%reasons, 'wake reasons');
	for my $cpu (@CPUS) {
		my @clocked = grep { $_->{"cpu $cpu"}{$MHZ} } @stretches;
		my $mhz = sum0(map { $_->{ns} * $_->{"cpu $cpu"}{$MHZ} } @clocked) / sum0 map { $_->{ns} } @clocked;
		cmp_ok(abs($summary->{cpus}[$cpu]{mhz} - $mhz), '<', 1e-5, "MHz of CPU $cpu");
	}
	my $requested = by($summary->{cstates}, 'measure')->{requested};
	return is_deeply([$summary->{cpus}[0]{source}, $requested->{source}], \@sources, 'sources');
}

my $seed = $ENV{PTPRV_SEED} // 1;
for my $machine (['PT', { timing => 'tsc' }, $ENTERED, "PT's CBR", "PT's MWAIT"],
	['no PT', undef, $REQUESTED, 'power:cpu_frequency', 'power:cpu_idle'])
{
	my ($name, $pt, $sleep, @sources) = @$machine;
	subtest $name => sub {
		my $simulator = Ptprv::Simulator->new(seed => $seed++, pt => $pt, cpus => scalar @CPUS,
			switch_records => 0, file => { topology => [[0, 0, 0], [0, 0, 0], [0, 1, 0]] });
		$truth = $simulator->run(6000)->finish->truth;
		%marks = map { mark_thread($_) } @TIDS;
		my $summary = summary(add_marks($simulator->data, $TIDS[0], %marks)->save('perf.data'));
		cut_into_stretches($summary->{origin_ns} + $summary->{duration_ns});
		check_ledgers($summary);
		check_noise($summary);
		check_placement($summary);
		check_wakeups($summary, $sleep);
		check_power($summary, @sources);
		same_list([sort @{ columns(summary('--all-threads')->{noise}, qw(thief victim count total_ns)) }],
			[sort @{ columns($summary->{noise}, qw(thief victim count total_ns)) }],
			'--all-threads changes no theft');
	};
}

done_testing;
