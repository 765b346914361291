# Paraver's own loader, paramedir, takes each trace and each of its views without a complaint, and
# computes what is in the trace: every burst of a timeline, every time and count of a table.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(basename);
use File::Path qw(remove_tree);
use List::Util qw(first max);
use Test::More;

use Ptprv::GpuLog qw(random_log);
use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Nanos6;
use Ptprv::OpenMP;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Summary qw(add_marks summary);
use Ptprv::Test;
use Ptprv::Truth;

my $PARAMEDIR = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};
plan skip_all => 'paramedir, from paraver-kernel, is neither on PATH nor named by $PARAMEDIR'
	if !$PARAMEDIR;

# Takes names and texts of views, and gives each one's rows of cells. paramedir succeeds even when
# it drops records or refuses a view, so only its silence counts. Two tests.
sub compute ($prv, %views) {
	remove_tree('csv');
	mkdir 'csv';
	my @names = sort keys %views;
	my $result = run('sh', '-c', 'ulimit -f 400000 && exec "$@"', 'sh', $PARAMEDIR, $prv,
		map { (spew("csv/$_.cfg", $views{$_}), "csv/$_.csv") } @names);
	is_deeply([$result->@{qw(status err)}], [0, ''], 'paramedir has no complaint');
	is_deeply([grep { !-s "csv/$_.csv" } @names], [], 'and computes ' . @names . ' views');
	return map { $_ => [map { [split /\t/] } split /\n/, slurp("csv/$_.csv")] } @names;
}

# Microseconds are printed to 10 ns only.
sub exact ($view) { return $view =~ s/^window_units \K.*/Nanoseconds/mgr }

sub type_of ($view) { return $view =~ /^window_filter_module evt_type 1 (\d+)$/m ? $1 : 0 }

# [start, duration, value] for all of a row.
sub stretches ($trace, $row, $type) {
	my @starts = $type ? @{ $row->{events}{$type} // [] } : map { [@$_[0, 2]] } $trace->states($row);
	my @ends = ((map { $_->[0] } @starts[1 .. $#starts]), $trace->end);
	return map { [$starts[$_][0] - $trace->{origin}, $ends[$_] - $starts[$_][0], $starts[$_][1]] }
		keys @starts;
}

# Each value holds until its point.
sub stretches_back ($trace, $row, $type) {
	my @forward = ([0], stretches($trace, $row, $type));
	my @back = map { [$forward[$_ - 1][0], $forward[$_][0] - $forward[$_ - 1][0], $forward[$_][2]] }
		1 .. $#forward;
	return @back;
}

sub check_timeline ($trace, $name, $view, $lines) {
	my (@got, @want);
	for my $line (@$lines) {
		push @got, [] if !@got || $line->[0] ne $got[-1][0][0];
		push @{ $got[-1] }, $line;
	}
	# A timeline's file holds the hidden rows too.
	my @rows = $trace->rows_in($view);
	my @all = $trace->rows;
	my %place = map { $all[$_] => $_ } keys @all;
	@got = @got[@place{@rows}];
	my $scale = 10**(($trace->{types}{ type_of($view) } // {})->{decimals} // 0);
	my $stretches = $view =~ /Next Evt Val/ ? \&stretches_back : \&stretches;
	for my $i (keys @rows) {
		$got[$i] = [map { [$i, map { 0 + $_ } @$_[1 .. 3]] } @{ $got[$i] }];
		push @want, map { [$i, @$_[0, 1], $_->[2] / $scale] }
			$stretches->($trace, $rows[$i], type_of($view));
	}
	return same_list([grep { $_->[2] && $_->[3] } map { @$_ } @got],
		[grep { $_->[2] && $_->[3] } @want], "$name: every burst");
}

# Row, column and amount for the cells of a table that are not 0.
sub cells ($table) {
	my ($columns, @lines) = @$table;
	my %cells;
	for my $line (@lines) {
		last if !@$line;
		$cells{ $line->[0] }{ $columns->[$_] } += $line->[$_]
			for grep { $line->[$_] != 0 } 1 .. $#$line;
	}
	return \%cells;
}

# A quantity has no labels: its columns are ranges, or its only value.
sub column_of ($trace, $type, $value, $columns) {
	my $labels = $type ? $trace->{types}{$type}{labels} : $trace->{states};
	return $labels->{$value} if $labels;
	return first {
		my ($low, $high) = tr/,//dr =~ /(\d+(?:\.\d+)?)/g;
		defined $high ? $value >= $low && $value < $high : $value == ($low // -1);
	} @$columns;
}

sub check_table ($trace, $name, $view, $table) {
	my ($type, %want) = type_of($view);
	my $counts = $view =~ /Statistic: # Bursts/;
	for my $row ($trace->rows_in($view)) {
		for my $stretch (grep { $_->[1] } stretches($trace, $row, $type)) {
			next if $type && !$stretch->[2];
			my $column = column_of($trace, $type, $stretch->[2], $table->[0]) // 'none';
			$want{ $row->{name} }{$column} += $counts ? 1 : $stretch->[1];
		}
	}
	return is_deeply(cells($table), \%want, "$name: every " . ($counts ? 'count' : 'time'));
}

# Gives what paramedir computed, by view; a table of times has a twin NAME-counts.
sub check_views ($trace, $prv = 'out.prv') {
	my %views = map { basename($_, '.cfg') => slurp($_) } glob 'out.cfg/*.cfg';
	compute($prv, %views);

	# paramedir loads all of the overview's timelines, and writes the last.
	$views{overview} =~ s/^window_name .*(?=^window_name )//ms;
	delete @views{qw(finding region-durations efficiency)};
	$_ = exact($_) for values %views;
	$views{"$_-counts"} = $views{$_} =~ s/Statistic: \KTime/# Bursts/r
		for grep { $views{$_} =~ /Statistic: Time/ } keys %views;
	my %computed = compute($prv, %views);
	for my $name (sort keys %views) {
		my $check = $name =~ /-table/ ? \&check_table : \&check_timeline;
		$check->($trace, $name, $views{$name}, $computed{$name});
	}
	return \%computed;
}

subtest 'two hosts, with records that were completed late' => sub {
	my $calls = 10_000;
	my $late = 2000 + 20 * $calls;
	my $data = Ptprv::Script->new(host => 'alpha')->process(app => 10, 11);
	$data->run(1000, 0, 10)->run(1000, 1, 11)->run(1100, 1, 0)->wake(1400, 0, 11);
	$data->calls(2000, 0, $calls)->run($late, 1, 11)->run($late + 100, 1, 0)->save('alpha.data');
	$data = Ptprv::Script->new(host => 'beta', cpus => 3)->process('a: "b", {c} #' => 10);
	$data->run(1500, 2, 10)->calls(1600, 2, 2);
	$data->ptwrite($_, 2, 5 << 32 | 7) for 1650, 1650, 1660;
	$data->run(1700, 2, 0, 'D')->save('beta.data');

	my $trace = convert(qw(alpha.data beta.data --offset beta=500ns));
	report(qw(alpha.data beta.data --offset beta=500ns -o out.prv.gz));
	like(slurp('out.prv'), qr/^3:[\d:]+:0\d{19}:1:\d$/m, 'an arrow outlasts the window');
	my $computed = check_views($trace, 'out.prv.gz');

	my $waiter = $trace->thread(11)->{name};
	is_deeply(cells($computed->{'thread-state-table'})->{$waiter},
		{ Running => 200, Runnable => $late - 1400, Blocked => 301 }, "the script's times");
	is_deeply(cells($computed->{'thread-state-table-counts'})->{$waiter},
		{ Running => 2, Runnable => 1, Blocked => 2 }, 'its counts');
	is(0 + max(map { $_->[2] } grep { $_->[3] == 7 } @{ $computed->{'thread-state'} }),
		$late - 1400, 'its longest wait');

	my %sends = map {
		$_ => exact(slurp("out.cfg/$_-state-table.cfg")) =~ s/Statistic: \KTime/#Sends/r
	} qw(cpu thread);
	my %sent = compute('out.prv', %sends);
	is_deeply(cells($sent{thread}), { $trace->thread(10)->{name} => { $waiter => 1 } },
		'its arrow between threads');
	is_deeply(cells($sent{cpu}), { $trace->cpu(0)->{name} => { $trace->cpu(1)->{name} => 1 } },
		'and between CPUs');
};

subtest 'a simulated machine, with the power views' => sub {
	my $simulator = Ptprv::Simulator->new(pt => { timing => 'mtc' }, overflows => 1);
	my $trace = convert($simulator->run(2000)->finish->data->save('perf.data'));
	Ptprv::Truth->new($simulator)->check_trace($trace);
	check_views($trace);
};

subtest 'GPU logs, whose views select further applications' => sub {
	srand 1;
	check_views(convert(map { spew("$_.json", random_log({ label => $_, tid => $_ }, 3)) } 1, 2));
};

subtest 'a task runtime' => sub {
	my $run = Ptprv::Nanos6->new(counters => ['PAPI_TOT_CYC'])->worker(1, 0, 102)->worker(2, 1, 103);
	$run->on(3, 0, task_label => 'work', 'a.c:1', 4)->create(10, 0, [4, 1]);
	$run->on(20, 0, scheduler_lock_assign => 1)->on(30, 1, scheduler_lock_client => 15, 1);
	$run->on(40, 1, task_start => 500, 1)->on(42, 1, 'task_block')->on(44, 1, thread_suspend => 9, 103);
	$run->on(46, 1, thread_resume => 103)->on(48, 1, 'task_unblock')->on(50, 1, task_end => 700);
	$run->on(60, 0, ctf_flush => 52, 58)->on(70, 0, 'worker_enter_busy_wait');
	$run->on(80 + $_, $_, thread_shutdown => 300, 102 + $_) for 0, 1;
	check_views(convert($run->save('trace')));
};

subtest 'faults, stalls, samples and counters' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->run(100, 0, 10);
	$data->attr('cycles', type => 0, config => 0);
	$data->attr('instructions', type => 0, config => 1);
	for my $ns (200, 300, 400) {
		$data->trace($data->at($ns, 0), 'exceptions:page_fault_user');
		$data->trace($data->at($ns + 10, 0), 'compaction:mm_compaction_begin');
		$data->sample($data->at($ns + 20, 0), $_, period => $ns) for qw(cycles instructions);
		$data->trace($data->at($ns + 30, 0), 'compaction:mm_compaction_end');
	}
	my $computed = check_views(convert($data->run(500, 0, 0)->save('perf.data')));
	ok($computed->{$_}, "there is $_")
		for qw(page-faults memory-stalls-table sampled-function-table counter-PAPI_TOT_INS);
};

subtest 'disks' => sub {
	my $format = ['dev u32 sector long nr_sector u32 rwbs comm', '"%s", @rwbs'];
	my $data = Ptprv::Script->new(formats => { map { ("block:block_rq_$_" => $format) } qw(issue complete) });
	$data->process(app => 10)->run(100, 0, 10);
	for my $step ('200 issue W 64 16', '300 issue R 800 8', '500 complete W 64 16', '750 complete R 800 8') {
		my ($ns, $event, $rwbs, $sector, $sectors) = split ' ', $step;
		$data->trace($data->at($ns, 0), "block:block_rq_$event",
			dev => 8 << 20, rwbs => $rwbs, sector => $sector, nr_sector => $sectors);
	}
	my $computed = check_views(convert($data->run(900, 0, 0)->save('perf.data')));
	is_deeply(cells($computed->{'disk-request-table'}), { '8:0' => { Write => 100, Read => 450 } },
		'the time for which each request is the latest');
};

subtest 'the durations of regions, and the workspace' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->side(program => 10, -1)->run(100, 0, 10);
	my @marks = map { ([$_, begin => 'outer'], [$_ + 1000, begin => 'inner'], [$_ + 2000, 'end'], [$_ + ($_ < 3e4 ? 5100 : 90_100), 'end']) }
		1e4, 2e4, 3e4;
	convert(add_marks($data, 10, 10 => \@marks)->run(2e5, 0, 0)->save('perf.data'));
	my %workspace = report('--workspace')->{out} =~ /^={13}(\S+)\.cfg\n(.*?)(?=^={13}|\z)/msg;
	my %computed = compute('out.prv', durations => slurp('out.cfg/region-durations.cfg'),
		own => slurp('out.cfg/regions-threads.cfg'), map { $_ => $workspace{$_} } qw(regions-threads cpu-state-table));
	my ($plane) = grep { ($computed{durations}[$_][0] // '') eq 'outer' } keys @{ $computed{durations} };
	is_deeply(cells([@{ $computed{durations} }[$plane + 1 .. $#{ $computed{durations} }]]),
		{ 'app 10' => { '[5.00..5.50)' => 2, '[90.00..90.50]' => 1 } }, 'an instance counts whole, with what is nested in it');
	is_deeply($computed{'regions-threads'}, $computed{own}, "the workspace's timeline is the trace's own");
	is((sort { $b <=> $a } map { $_->{Running} // () } values %{ cells($computed{'cpu-state-table'}) })[0], 199.9, 'and its table counts');
};

subtest 'an OpenMP program' => sub {
	plan skip_all => $_ for grep { $_ } why_no_openmp();
	record_openmp('--only=sched', build_with(qw(gcc -g)), qw(chain waits));
	check_views(convert('perf.data'));
	my $table = { compute('out.prv', efficiency => slurp('out.cfg/efficiency.cfg')) }->{efficiency};
	my $column = first { $table->[0][$_] eq 'Useful' } keys @{ $table->[0] };
	my $average = first { @$_ && $_->[0] eq 'Average' } @$table;
	my $parallel = first { $_->{factor} eq 'parallel' } @{ summary('perf.data')->{efficiency} };
	cmp_ok(abs($average->[$column] - 100 * $parallel->{value}), '<', 0.01, "its parallel efficiency is the summary's");
};

subtest 'a live recording' => sub {
	my $why_not = why_not_live();
	plan skip_all => $why_not if $why_not;
	record(qw(-a -- sh -c), 'ls / | wc; sleep 0.01');
	check_views(convert('perf.data'));
};

subtest 'marks of every kind' => sub {
	plan skip_all => why_not_live() if why_not_live();
	record_marks(qw(-a --only sched), compile(source('t/marked/calls.c')));
	check_views(convert('perf.data'));
};

for my $pattern (qw(pt/quipper-*.data perf/ms-sched-*.data)) {
	subtest $pattern => sub {
		my ($file) = shared($pattern) or plan skip_all => 'the public recordings are absent';
		check_views(convert($file));
	};
}

done_testing;
