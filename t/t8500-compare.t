# Comparisons of dictated runs, with each verdict and size worked out by hand. Times are in ms.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use IO::Compress::Gzip qw(gzip);
use JSON::PP qw(decode_json);
use List::Util qw(sum0);
use Test::More;

use Ptprv::MpiJob;
use Ptprv::Stacked;
use Ptprv::Steps qw(has marks ns play recording $MS);
use Ptprv::Summary;
use Ptprv::Test;

my $NANOSLEEP = 35;

# Two threads solve, and the first to be done sleeps until the other is. A step takes 20 ms, and jitter. The
# options are ms more for each step: work in relax, sleep, theft from the first thread, and shift to it.
sub app ($path, %how) {
	my ($pid, $ns, %marks) = ($how{pid} // 10, $MS);
	my $data = Ptprv::Stacked->new(%{ $how{machine} // {} })->side(program => $pid, -1);
	$data->process($how{name} // 'app', $pid, $pid + 1)->process(backup => 50)->run($ns, 0, $pid)->run($ns, 1, $pid + 1);
	$data->tracepoint($_) for qw(sched:sched_waking raw_syscalls:sys_enter raw_syscalls:sys_exit);
	srand($how{seed} // 1);
	for (1 .. $how{steps} // 20) {
		my $jitter = int rand(($how{jitter} // 0) * $MS + 1);
		my @ends = map { solve($data, $_, $ns + 10, $jitter, %how) } 0, 1;
		push @{ $marks{ $pid + $_ } }, [$ns + 10, begin => $how{region} // 'solve'], [$ends[$_], 'end'] for 0, 1;
		$ns = $ends[0] + 100;
		$data->run($ends[1] + 10, 1, 0)->wake($ns - 1, 0, $pid + 1)->run($ns, 1, $pid + 1);
	}
	$data->run($ns + 10, 1, 0, 'X')->run($ns + 20, 0, 0, 'Z')->side(ending => $pid, -1, $how{status} // 0);
	return ($how{unmarked} ? $data : add_marks($data, $pid, %marks))->save($path);
}

# Gives the time at which a thread is done.
sub solve ($data, $cpu, $ns, $jitter, %how) {
	my $tid = $data->at($ns, $cpu)->[3];
	my $relax = 10 + ($how{work} // 0) + ($how{shift} // 0) * ($cpu ? -1 : 1);
	for my $function (('assemble') x 10, ('relax') x $relax) {
		$ns += $MS;
		$data->sampled($ns - 1, $cpu, $MS, main => $function) if $how{samples};
	}
	if ($how{sleep}) {
		$data->trace($data->at($ns, $cpu), 'raw_syscalls:sys_enter', id => $NANOSLEEP)->run($ns + 1, $cpu, 0);
		$data->run($ns += $how{sleep} * $MS, $cpu, $tid)->trace($data->at($ns + 1, $cpu), 'raw_syscalls:sys_exit');
	}
	$data->run($ns + 2, $cpu, 50, 'R')->run($ns += $how{theft} * $MS, $cpu, $tid) if $how{theft} && !$cpu;
	return $ns + $jitter + 5;
}

my %keys_seen;

# Gives the JSON's contents, with the status and the messages. One test: the causes add up.
sub compare (@args) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = report('--summary=json', @args);
	my $found = { %{ decode_json($result->{out}) }, $result->%{qw(status err)} };
	my ($run) = grep { $_->{what} eq 'run' } @{ $found->{changes} };
	cmp_ok(abs(sum0(map { $_->{ns} } @{ $found->{causes} }) - ($run->{after} - $run->{before})), '<', 10, 'the causes add up');
	for my $key (qw(verdicts causes changes scaling comparison_notes)) {
		$keys_seen{$key} //= join ' ', sort keys %$_ for @{ $found->{$key} };
	}
	return $found;
}

sub changed (%how) { return compare(app('after.data', pid => 70, %how), qw(--baseline before.data --fail-above 10%)) }
sub verdicts ($found) { return join "\n", map { $_->{text} } @{ $found->{verdicts} } }
sub change ($found, $name) { return (grep { $_->{name} eq $name } @{ $found->{changes} })[0] }

app('before.data', samples => 1);

subtest 'more work' => sub {
	my $found = changed(samples => 1, work => 6);
	is(verdicts($found), join("\n", 'the run is 30% slower, 520 ms against 400 ms, and the program changed: all of it more time in relax',
		'"solve" is 30% slower, all of it more time in relax', 'the run is 30% slower, which is above 10%',
		'"solve" is 30% slower, which is above 10%'), 'the verdicts');
	has([sort { $a->{what} cmp $b->{what} } @{ $found->{changes} }[0 .. 3]], 'what name cost_ns',
		'function relax 120', 'part own 120', 'region solve 120', 'run elapsed 120');
	is_deeply([change($found, 'relax')->@{qw(before after)}], [400 * $MS, 640 * $MS], "a function's time in both");
	is($found->{status}, 3, 'it fails');
	is(report(qw(after.data --baseline before.data --fail-above), $_->[0], @$_[2 .. $#$_])->{status}, $_->[1], "@$_")
		for ['31%', 0], ['29.5%', 3], ['10%', 3, '--ignore-noise'];
	like(verdicts(compare(qw(before.data --baseline after.data))), qr/^the run is 23% faster.* all of it less time in relax$/m, 'the other way round');
};

subtest 'a new sleep' => sub {
	my $found = changed(samples => 1, sleep => 4);
	like(verdicts($found), qr/^the run is 20% slower.* the program changed: all of it a new sleep in nanosleep\n"solve" is 20% slower, all of it more time asleep$/m, 'is named');
	has([$found->{causes}[0]], 'cause who side ns', 'blocked nanosleep program 80');
	is(change($found, 'blocked')->{status}, 'new', 'and is new');
};

subtest 'a thief' => sub {
	my $found = changed(samples => 1, theft => 6);
	like(verdicts($found), qr/^the run is 30% slower.* its surroundings changed: all of it preempted by backup\n"solve" is 15% slower, all of it preempted by backup$/m, 'is named');
	has([$found->{causes}[0]], 'cause who side ns', 'processes backup surroundings 120');
	is($found->{status}, 3, 'it fails');
	is(compare(qw(after.data --baseline before.data --fail-above 10% --ignore-noise))->{status}, 0, 'but not without the noise');
	unlike(report(qw(after.data --baseline before.data --anonymize --summary=json))->{out}, qr/backup/, '--anonymize hides it');
	like(verdicts(changed(samples => 1, theft => 6, work => 4)), qr/^the run is 50% slower.* both the program and its surroundings changed: 120 ms of it preempted by backup, and 80.0 ms more time in relax$/m, 'beside more work');
	is(compare(qw(after.data --baseline before.data --fail-above 10% --ignore-noise))->{status}, 3, 'which fails without the noise too');
};

subtest 'an imbalance' => sub {
	my $found = changed(samples => 1, shift => 5);
	like(verdicts($found), qr/^the run is 25% slower.* the program changed: all of it more imbalance/, 'is named');
	has([$found->{causes}[0]], 'cause ns', 'imbalance 100');
	is(change($found, 'solve')->{significant}, JSON::PP::false, "the region's total has not changed");
	has([@{ changed(shift => 5, work => -2)->{causes} }[0, 1]], 'cause ns', 'imbalance 111', 'work -51');
};

subtest 'chance' => sub {
	my @alarms;
	for my $seed (1 .. 20) {
		app("$_.data", jitter => 20, seed => 2 * $seed + $_) for 0, 1;
		my $found = decode_json(report(qw(1.data --baseline 0.data --summary=json))->{out});
		push @alarms, $seed if grep { $_->{significant} } @{ $found->{changes} };
	}
	is_deeply(\@alarms, [], 'twenty pairs that differ only by jitter give no alarm');
	app('before.data', steps => 1);
	my $found = changed(steps => 1, work => 6);
	like(verdicts($found), qr/^the run is 30% slower.*; but a single run cannot tell.*\n"solve" is 30% slower.*; but a single instance cannot tell/, 'one instance');
	is_deeply([$found->{status}, change($found, 'solve')->{significant}], [0, undef], 'does not fail');
	like($found->{err}, qr/warning: the run is 30% slower, which is above 10%, but that may be chance/, 'and says so');
	app('before.data', unmarked => 1);
	is(changed(unmarked => 1, work => 10)->{status}, 3, 'a clear change needs no marks');
	is(changed(unmarked => 1, sleep => 3)->{status}, 3, 'nor does a small new sleep');
};

# One thread runs regions, each a name and its ms.
sub serial ($path, @regions) {
	my ($ms, @marks) = (0);
	push @marks, [$ms + 0.001, begin => $_->[0]], [$ms += $_->[1], 'end'] for @regions;
	return add_marks(play(recording(), '0 0 run 10', $ms + 0.01 . ' 0 run 0 Z'), 10, 10 => marks(@marks))->save($path);
}

sub gate ($before, $after, @options) { return compare($after, '--baseline', $before, qw(--fail-above 10%), @options) }

subtest 'instances that differ by design' => sub {
	my %shapes = ('steps that shrink' => [map { $_**2 / 4 } reverse 1 .. 20], 'a warm-up' => [200, (10) x 20]);
	for my $name (sort keys %shapes) {
		my @runs = map { my $k = $_; serial("$k.data", map { [step => $k * $_] } @{ $shapes{$name} }) } 1, 1.15;
		is(gate(@runs)->{status}, 3, "$name hide no change of 15%");
	}
	my $found = gate(serial('0.data', ([step => 20]) x 20), serial('1.data', [step => 220], ([step => 20]) x 19));
	like(verdicts($found), qr/^the run is 50% slower.*\n"step" .* vary too much to tell/, 'one that stalls is a single measurement');
	is($found->{status}, 3, 'and fails as a run without marks would');
	$found = gate(serial('0.data', [step => 200], ([step => 2]) x 20), serial('1.data', [step => 230], ([step => 2]) x 20));
	is($found->{status}, 0, 'a long one does not vouch for itself');
	like($found->{err}, qr/12% slower, which is above 10%, but that may be chance/, 'and there is a warning');
	is(gate(map { my $ms = $_; serial("$ms.data", (map { [$_ => $ms] } 'a' .. 'd') x 10) } 10, 12)->{status}, 3, 'several regions tell together');
};

subtest 'names that a summary escapes' => sub {
	my @runs = map { serial("$_.data", (["caf\xe9\tau lait" => $_]) x 10) } 10, 20;
	is(verdicts(gate(spew('base.json', report($runs[0], '--summary=json')->{out}), $runs[1])), verdicts(gate(@runs)), 'match');
};

subtest 'a server, or more requests to it' => sub {
	my @runs = map {
		play(recording(), '0 0 run 10', (map {
			sprintf '%1$d 0 call read; %1$d 0 run 0; %1$d 1 run 30; %2$d 1 wake 10; %2$d 1 run 0; %2$d 0 run 10; %2$d 0 return', 11 * $_, 11 * $_ + 10
		} 1 .. $_), 11 * $_ + 11 . ' 0 run 0 Z')->save("$_.data");
	} 10, 40;
	my $found = gate(@runs, '--ignore-noise');
	has([$found->{causes}[0]], 'cause who side ns', 'elsewhere feeder either 300');
	like(verdicts($found), qr/^the run is [^:]*ms: /, 'the verdict names no side');
	is($found->{status}, 3, 'and it is no noise');
};

subtest 'more serial work beside many threads' => sub {
	my @runs = map {
		play(recording(cpus => 16, threads => [11 .. 25]), (map { "0 $_ run " . (10 + $_) } 0 .. 15), (map { "400 $_ run 0 X" } 1 .. 15), "$_ 0 run 0 Z")->save("$_.data");
	} 410, 560;
	has([gate(@runs)->{causes}[0]], 'cause ns', 'work 150');
};

# Thread 10 sleeps ten times, while thread 11 works and may lose its CPU.
sub naps ($nap, $theft) {
	my @steps = ('0 0 run 10', '0 1 run 11', $theft ? ('5 1 run 20 R', 5 + $theft . ' 1 run 11') : (), 375 + $theft . ' 1 run 0 X');
	push @steps, map { ("$_ 0 call nanosleep", "$_ 0 run 0", map { "$_ 0 timer 10; $_ 0 run 10; $_ 0 return" } $_ + $nap) } map { $_ * $nap } 0 .. 9;
	use sort 'stable';
	return play(recording(threads => [11]), (sort { ($a =~ /\d+/g)[0] <=> ($b =~ /\d+/g)[0] } @steps), 10 * $nap . ' 0 run 0 Z')->save("$nap-$theft.data");
}

subtest 'sleeps that may poll' => sub {
	has([grep { abs $_->{ns} > $MS } @{ gate(naps(40, 0), naps(80, 0))->{causes} }], 'cause ns', 'blocked 400');
	is_deeply([map { $_->{cause} } grep { $_->{significant} && $_->{ns} > 0 } @{ gate(naps(40, 0), naps(80, 400))->{causes} }], ['processes'],
		'are no cause if a thief accounts for them');
};

# In each of 8 steps two threads work for 50 ms, side by side or in turns on one CPU. A thief may come first.
sub two_threads ($theft, $in_turns) {
	my $data = play(recording(threads => [11]), '0 0 run 10; 0 1 run 11; 1 1 run 0', $theft ? ('1 0 run 20 R', 1 + $theft . ' 0 run 10') : ());
	my ($ms, @marks) = ($theft + 2);
	for (1 .. 8) {
		play($data, "$ms 0 wake 11", $in_turns ? ($ms + 1 . ' 0 run 11 R', $ms + 51 . ' 0 run 10') : ("$ms 1 run 11", $ms + 49.9 . ' 1 run 0'));
		push @marks, [$ms + 0.001, begin => 'step'], [$ms += $in_turns ? 100 : 50, 'end'];
	}
	return add_marks(play($data, $ms + 0.01 . ' 0 run 0 Z'), 10, 10 => marks(@marks))->save("$theft-$in_turns.data");
}

subtest 'further effects of noise' => sub {
	my $found = gate(two_threads(0, 0), two_threads(300, 1), '--ignore-noise');
	has($found->{causes}, 'cause side ns', 'crowding either 400', 'processes surroundings 300');
	fails_with($found, 0, qr/$_ is 100% slower.* may be an effect of the noise/, "crowding beside a thief does not fail $_") for 'the run', '"step"';
	$found = gate(two_threads(0, 0), two_threads(30, 1), '--ignore-noise');
	has($found->{causes}, 'cause side ns', 'crowding program 400', 'processes surroundings 30');
	is(scalar(grep { $_->{what} eq 'failure' } @{ $found->{verdicts} }), 2, 'unless the thief took too little to explain it');

	my @runs = map {
		my $data = recording(threads => [11])->mmap([ns(0), 0, 10, 10], '/lib/libgomp.so.1', start => 0x1000, size => 0x1000);
		play($data, '0 0 run 10; 0 1 run 11', $_ ? ('1 1 run 20 R', 1 + $_ . ' 1 run 11') : (), 399 + $_ . ' 1 run 0 X', 400 + $_ . ' 0 run 0 Z')->save("$_.data");
	} 0, 400;
	$found = gate(@runs, '--ignore-noise');
	has($found->{causes}, 'cause side', 'work either', 'processes surroundings');
	fails_with($found, 0, qr/Record both runs with --openmp/, 'nor does work that may be spinning');
};

subtest 'a recording that is cut short' => sub {
	my $whole = slurp(app('before.data', unmarked => 1, steps => 400));
	spew('cut.data', substr $whole, 0, length($whole) / 2);
	for my $case ([qw(cut.data before.data), 'the baseline'], [qw(before.data cut.data), 'the new run']) {
		my $found = gate(@$case[0, 1]);
		like(verdicts($found), qr/^the runs cannot be compared, since $case->[2] is cut short/, $case->[2]);
		fails_with($found, 1, qr/--fail-above cannot judge/, 'is not judged');
	}
};

subtest 'several thieves' => sub {
	my $run = sub ($hog, $feeder) {
		play(recording(), '0 0 run 10; 10 0 run 20 R', 10 + $hog . ' 0 run 30 R', 10 + $hog + $feeder . ' 0 run 10', 400 + $hog + $feeder . ' 0 run 0 Z')->save("$hog-$feeder.data");
	};
	is(gate($run->(500, 1), $run->(@$_[0, 1]))->{causes}[0]{text}, "preempted by $_->[2]", $_->[2])
		for [505, 201, 'feeder'], [560, 141, 'other processes, above all feeder'], [600, 101, 'other processes'];
};

subtest 'what only one run has, and a run that is longer' => sub {
	app('before.data');
	has([grep { $_->{what} eq 'region' } @{ changed(region => 'step')->{changes} }], 'name status', 'solve gone', 'step new');
	my $found = changed(steps => 30);
	like(verdicts($found), qr/^"solve" is 50% slower in all, with 60 instances against 40/m, 'more instances');
	is_deeply(columns([grep { $_->{what} eq 'failure' } @{ $found->{verdicts} }], 'name'), ['null'], 'fail only the run');
};

subtest 'a saved summary' => sub {
	app('before.data', samples => 1);
	app('after.data', samples => 1, work => 6, theft => 2);
	my $saved = report(qw(before.data --summary=json))->{out};
	my $want = report(qw(after.data --baseline before.data --summary=json))->{out};
	gzip(\$saved, 'base.gz');
	is(report('after.data', '--summary=json', '--baseline', $_->[1])->{out}, $want, "$_->[0] gives the same as its recording")
		for ['it', spew('base.json', $saved)], ['zipped, it', 'base.gz'],
		['from Windows, it', spew('crlf.json', "\xef\xbb\xbf", $saved =~ s/\n/\r\n/gr)],
		['reformatted, it', spew('pretty.json', JSON::PP->new->pretty->canonical->encode(decode_json($saved)))];
	like(report(qw(after.data --baseline), spew('next.json', $want))->{out}, qr/^the run has not changed significantly/m, 'a comparison can be the next baseline');

	my $old = decode_json($saved);
	delete $old->@{qw(critical_path surroundings parallelism hosts)};
	delete $_->{error_ns} for @{ $old->{regions} };
	my $result = report(qw(after.data --baseline), spew('old.json', JSON::PP->new->encode($old)));
	like($result->{out} . $result->{err}, qr/^the run is 40% slower.*causes of a change cannot be told/ms, "an earlier release's gives sizes");
	is(report(app('after.data', samples => 1, theft => 20), qw(--baseline old.json --fail-above 10% --ignore-noise))->{status}, 0,
		"and the new run's noise can be left out");

	for my $case (['', 'is empty'], [substr($saved, 0, 999), 'is damaged at byte 999: it is cut short'], ["$saved$saved", 'more follows'],
		[report(qw(before.data --summary))->{out}, 'is neither a recording nor a summary'], ['{"times": []}', 'is JSON, but no summary'],
		[$saved =~ s/"version": 1/"version": 2/r, 'version 2'], [$saved =~ s/"total_ns": \K/-/r, '"total_ns" in row 1 of "regions" cannot be -'],
		[$saved =~ s/"regions": \K\[/7, "x": [/r, '"regions" is no list'], ["\xff\xfe" . $saved =~ s/(.)/$1\0/gsr, 'UTF-16'],
		[substr(slurp('before.data'), 0, 50), 'cannot be compared with']) {
		fails_with(report(qw(after.data -o x.html --baseline), spew('bad', $case->[0])), 1, qr/--baseline: bad .*\Q$case->[1]\E|\Q$case->[1]\E/, $case->[1]);
	}
	ok(!-e 'x.html', 'and nothing is written');
	fails_with(report(qw(after.data --baseline absent)), 1, qr/cannot open absent/, 'a missing one');
	fails_with(report(qw(after.data --baseline base.json --baseline before.data)), 1, qr/Give it alone/, 'beside a recording');
};

subtest 'runs that are unlike' => sub {
	app('before.data');
	my $model = pack 'V Z64', 64, 'Other CPU';
	for my $case ([{ name => 'other' }, program => 'another program: app, and not other'], [{ status => 1 }, ending => 'exit status 1'],
		[{ samples => 1 }, groups => 'only the new run has samples'],
		[{ machine => { features => { 8 => $model } } }, hardware => 'CPUs of Other CPU']) {
		my $found = changed(%{ $case->[0] });
		is_deeply(columns($found->{comparison_notes}, 'topic'), [$case->[1]], $case->[1]);
		like($found->{err}, qr/warning: .*\Q$case->[2]\E/, 'has a warning');
	}
};

# Each rank works for its share of 120 ms and 10 ms more, ten times. A call's site is on some line.
sub job ($path, $ranks, $line) {
	my ($job, $step) = (Ptprv::MpiJob->new($ranks), (120 / $ranks + 10) * $MS + 1000);
	for my $rank (0 .. $ranks - 1) {
		$job->call($rank, Init => [100, 1000]);
		$job->call($rank, Allreduce => [$_ * $step, $_ * $step + 1000], ['collective']) for 1 .. 10;
		$job->call($rank, Finalize => [10 * $step + 2000, 10 * $step + 3000]);
	}
	return spew($path, slurp($job->save($path)) =~ s/main\.c:1/main.c:$line/gr);
}

subtest 'scaling, and a call site that an edit has moved' => sub {
	my $found = compare(job('4.data', 4, 7), '--baseline', job('2.data', 2, 1));
	is_deeply([map { sprintf '%s %.3f %.3f', $_->@{qw(factor strong weak)} } @{ $found->{scaling} }],
		['speedup 1.750 3.500', 'global 0.875 1.750', 'parallel 1.000 1.000', 'computation 0.875 1.750'], 'the factors');
	is_deeply(compare(qw(2.data --baseline 4.data))->{scaling}, $found->{scaling}, 'are from the smaller run either way');
	like(verdicts($found), qr/^the run is 43% faster.* from running on 4 CPUs in place of 2/, 'the verdict');
	is_deeply(columns([change($found, 'MPI_Allreduce')], qw(of who source status count_before count_after)),
		['mpi_site main main.c:7 both 20 40'], 'the site');
	is(change($found, 'rank 3')->{status}, 'new', 'a rank that is new');
};

fails_with(report('after.data', @$_[1 .. $#$_]), 2, qr/$_->[0]/, "@$_")
	for ['Give --baseline too', '--fail-above=5%'], ['percentage', qw(--baseline before.data --fail-above 0.1)],
	['only the judgement', qw(--baseline before.data --ignore-noise)], ['differ between runs', qw(--baseline before.data --pid 10)];

my %documented = (slurp(source('docs/comparing.md')) =~ /^\| Table \| Keys(.*?)\n\n/ms)[0] =~ /^\| `(\w+)` \| ([^|]*)/mg;
$_ = join ' ', sort /`(\w+)`/g for values %documented;
is_deeply(\%keys_seen, \%documented, 'every table and key is as in the manual');

done_testing;
