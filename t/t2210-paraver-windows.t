# The settings that decide what Paraver's window shows. Each was tried in wxparaver 4.11.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use List::Util qw(all max uniq);
use MIME::Base64 qw(decode_base64);
use Test::More;

use Ptprv::Script;
use Ptprv::Summary qw(add_marks);
use Ptprv::Test;

my ($MS, $TITLE_BAR, $LETTER) = (1_000_000, 25, 6);
my ($OWNER, $SYSCALL, $INTERRUPT, $REQUESTED, $REGION) = (6_400_101, 6_400_102, 75_000_010, 75_000_021, 75_000_100);

# The windows of a file, each with its settings by key.
sub windows ($name) {
	my (undef, @texts) = split /^(?=window_name |< NEW)/m, slurp("out.cfg/$name.cfg");
	return map { +{ /^(?:window_|Analyzer2D\.)(\w+):? (.*)$/mg } } @texts;
}

sub setting ($name, $key) { return (windows($name))[-1]{$key} }

sub overlap ($one, $other) {
	return $one->{position_x} < $other->{position_x} + $other->{width}
		&& $other->{position_x} < $one->{position_x} + $one->{width}
		&& $one->{position_y} < $other->{position_y} + $other->{height} + $TITLE_BAR
		&& $other->{position_y} < $one->{position_y} + $one->{height} + $TITLE_BAR;
}

sub overview_fits ($trace) {
	my @windows = windows('overview');
	my $names = $LETTER * max map { length $_->{short_name} } $trace->rows;
	ok((all { $_->{position_x} + $_->{width} <= 1366 && $_->{position_y} + $_->{height} + $TITLE_BAR <= 740 } @windows),
		@windows . " windows fit a laptop's screen");
	ok(!(grep { my $one = $_; grep { $_ != $one && overlap($one, $_) } @windows } @windows), 'none hides another');
	ok((all { $_->{position_x} && $_->{position_y} && $_->{synchronize} } @windows), 'each has a place, and zooms with the rest');
	ok((all { $_->{level} eq 'thread' && !$_->{object_axis_position} && $names <= $_->{width} / 5 } @windows),
		'names take at most a fifth');
	return map { $_->{name} } @windows;
}

# Twenty steps of 1 ms, and at 100 ms one of 10 ms, on the last of some threads.
sub steps ($cpus, %options) {
	my @tids = map { 10 + $_ } 0 .. $cpus - 1;
	my $data = Ptprv::Script->new(cpus => $cpus, %options)->process(app => @tids)->process(hog => 9)->side(program => 10, -1);
	$data->run($MS, $_, $tids[$_]) for keys @tids;
	$data->calls($MS + 10, 0, 1)->trace([$MS + 50, 0, 10], 'power:cpu_frequency', state => 2_400_000);
	$data->trace([$MS + 60, 0, 10], $_, vec => 1) for qw(irq:softirq_entry irq:softirq_exit);
	$data->trace([$MS + 70, 0, 10], 'power:cpu_idle', state => $_) for 1, 0xffff_ffff;
	$data->run(101 * $MS, $#tids, 9, 'R')->run(109 * $MS, $#tids, $tids[-1])->run(200 * $MS, 0, 0);
	my @marks = map { ([$_->[0] * $MS, begin => 'step'], [$_->[1] * $MS, 'end']) } (map { [2 * $_, 2 * $_ + 1] } 1 .. 20), [100, 110];
	return add_marks($data, 10, $tids[-1] => \@marks)->save(($options{host} // 'perf') . '.data');
}

subtest 'the power views' => sub {
	my $trace = convert(source('examples/power.data'));
	my %shown = map { $_ => 1 } overview_fits($trace);
	ok($shown{"$_ by CPU"}, "the overview has $_") for 'CPU frequency (MHz)', 'C-state requested', 'C-state entered';

	for my $name (qw(cpu-state thread-state preemptions syscalls-threads frequency cstate-entered)) {
		is(join(' ', map { setting($name, $_) } qw(drawmode drawmode_rows)), 'draw_last draw_last', "no value wins a pixel in $name");
	}
	is(setting('interrupts', 'drawmode'), 'draw_maximum', 'but an interrupt does, or none would show');
	for my $name (qw(ptwrite-site ptwrite-low wake-reason cstate-deepest cstate-last)) {
		my ($window) = windows($name);
		is($window->{color_mode}, 'window_in_punctual_mode', "$name has dots");
		ok(0 < $window->{minimum_y} && $window->{minimum_y} < $window->{maximum_y}, 'on a scale that has a range, and no 0');
	}

	my %numbers;
	for my $type (75_000_021 .. 75_000_024) {
		my $labels = $trace->{types}{$type}{labels};
		push @{ $numbers{ $labels->{$_} } }, $_ for grep { $labels->{$_} =~ /^C\d+E?\z/ } keys %$labels;
	}
	is_deeply([grep { uniq(@{ $numbers{$_} }) > 1 } keys %numbers], [], 'a C-state has one number');
	is(join(' ', sort { $numbers{$a}[0] <=> $numbers{$b}[0] } keys %numbers), 'C0 C1 C1E C3 C6', 'which grows with its depth');

	for my $name (map { m{([^/]+)\.cfg\z} } glob 'out.cfg/*-table.cfg') {
		is(join(' ', map { setting($name, $_) } qw(Zoom HideCols)), 'Disabled True', "$name has numbers, and no empty columns");
	}
	is(join(' ', map { setting('frequency-table', $_) } qw(ComputeYScale Minimum Maximum Delta)), 'False 800 3800 100', 'round bins');
	like($trace->cpu(0)->{name}, qr/^CPU 0 \(socket 0/, "a table still has a CPU's place");
};

subtest 'C-states that two hosts number differently' => sub {
	my %tables = (a => [[POLL => 'idle'], [C1 => 'MWAIT 0x00'], [C6 => 'MWAIT 0x20']],
		b => [[C1 => 'MWAIT 0x00'], [C1E => 'MWAIT 0x01'], [C6 => 'MWAIT 0x20'], [S0i => 'firmware']]);
	for my $host (sort keys %tables) {
		my $data = Ptprv::Script->new(host => $host);
		for my $index (reverse keys @{ $tables{$host} }) {
			$data->side(cpuidle => $index, @{ $tables{$host}[$index] });
			$data->trace([1000 - 100 * $index, 0, 0], 'power:cpu_idle', state => $index);
		}
		$data->save("$host.data");
	}
	my $labels = convert(qw(a.data b.data --offset b=0s))->{types}{$REQUESTED}{labels};
	is(join(' ', @$labels{ sort { $a <=> $b } keys %$labels }), 'None Unknown POLL C1 C1E C6 S0i', 'go by depth all the same');
};

for my $cpus (2, 14, 64, 512) {
	subtest "$cpus CPUs" => sub {
		my $trace = convert(steps($cpus));
		is((overview_fits($trace))[0], 'Region by thread', "the threads' regions come first");
		my @zoomed = windows('finding');
		is_deeply([uniq map { "$_->{begin_time} $_->{stop_time}" } @zoomed], ['93999999 114000001'],
			'the second file is zoomed on the slow instance');
		is($zoomed[0]{zoom_objects}, $cpus > 13 ? join(' ', 2 * $cpus - 7, 2 * $cpus - 1) : undef, 'and on its row');
		ok((all { $_->{compute_y_max} eq 'false' } @zoomed), 'with scales that hold for the whole trace');
		like($trace->{err}, qr/finding\.cfg/, 'as the user is told');
	};
}

subtest 'long names' => sub {
	overview_fits(convert((map { steps(2, host => "compute-node-rack7-$_") } 1, 2), '--offset', '*=0s'));
};

subtest 'a finding that adds up many delays' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->process(hog => 9)->side(program => 10, -1)->run($MS, 0, 10);
	$data->run($_ * $MS, 0, 9, 'R')->run(($_ + ($_ == 31 ? 8 : 4)) * $MS, 0, 10) for 11, 21, 31, 41;
	convert($data->run(50 * $MS, 0, 0)->save('perf.data'));
	is(setting('finding', 'begin_time') . ' ' . setting('finding', 'stop_time'), '25999999 42000001', 'is shown by the longest');
	is_deeply([decode_json(report('--summary=json')->{out})->{findings}[0]->@{qw(kind begin_ns duration_ns thread)}],
		['cpu_contention', 30 * $MS, 8 * $MS, 'app 10'], 'which the summary has too');
	convert('-q');
	ok(!-e 'out.cfg/finding.cfg', 'and where nothing is analysed, no stale file is left');
};

subtest 'arrows' => sub {
	for my $count (50, 500) {
		my $data = Ptprv::Script->new->process(app => 10, 11)->run(100, 0, 10);
		$data->wake(1000 * $_, 0, 11)->run(1000 * $_ + 100, 1, 11)->run(1000 * $_ + 200, 1, 0) for 1 .. $count;
		convert($data->save('perf.data'));
		is(setting('thread-state', 'comm_lines_enabled'), $count < 100 ? 'true' : 'false', "$count show only if they leave the rows in sight");
	}
};

subtest 'a CPU that was not recorded' => sub {
	my $data = Ptprv::Script->new(cpus => 2)->process(app => 10)->side(program => 10, -1)->run(100, 0, 10)->calls(200, 0, 1);
	$data->trace([300 + $_, 0, 10], (qw(irq:softirq_entry irq:softirq_exit))[$_], vec => 1) for 0, 1;
	$data->trace([400 + $_, 0, 10], (qw(compaction:mm_compaction_begin compaction:mm_compaction_end))[$_]) for 0, 1;
	add_marks($data, 10, 10 => [[500, begin => 'step'], [600, 'end']])->run(700, 0, 0);
	$data->trace([800, 0, 0], 'power:cpu_idle', state => 1)->save('a.data');
	Ptprv::Script->new(host => 'b')->process(app => 10)->run(100, 0, 10)->run(700, 0, 0)->save('b.data');
	my $trace = convert(qw(a.data b.data --offset *=0s));
	my ($full, $plain) = sort { $a <=> $b } map { $_->{node} } grep { $_->{name} =~ /CPU 0/ } $trace->rows(1);
	($full, $plain) = ($plain, $full) if $trace->cpu(0, $full)->{name} =~ /^b /;
	for my $type ($OWNER, $SYSCALL, $INTERRUPT, $REQUESTED, $REGION, 75_000_051) {
		my $title = $trace->{types}{$type}{title};
		is_deeply([$trace->bursts($trace->cpu(1, $full), $type)], [[100, $trace->end, 'Unknown']], "is unknown in $title");
		is_deeply([$trace->bursts($trace->cpu(0, $plain), $type)], [[100, $trace->end, 'Unknown']], 'as is a node without those events')
			if grep { $_ == $type } $SYSCALL, $INTERRUPT, $REQUESTED;
	}
	my $summary = decode_json(report(qw(a.data b.data --offset *=0s --summary=json))->{out});
	is_deeply([map { $_->{state} } @{ $summary->{cstates} }], ['state 1'], 'and that is no C-state');
};

subtest 'the workspace' => sub {
	my ($archive, %views) = split /^={13}(.*)\n/m, report('--workspace')->{out};
	my %types = map { (unpack 'VV', decode_base64($_))[1] => 1 } $archive =~ /<WorkspaceValue>\n(\S+)\n/g;
	my %hints = $archive =~ m{<first>(.*)</first><second>(.*)</second>}g;
	ok($types{$INTERRUPT} && $types{$REGION} && !$types{$OWNER}, "is keyed on the types that only our traces have");
	is_deeply([$archive =~ /<count>(\d+)/g], [scalar keys %types, scalar keys %hints], 'counts them right');
	is_deeply([sort keys %hints], [sort keys %views], 'has a file for each hint');
	ok($views{$_}, "such as $_") for qw(thread-state.cfg regions-threads.cfg region-durations.cfg frequency-table.cfg);
	is_deeply([grep { $views{$_} =~ /^window_object thread/m } keys %views], [], 'and none knows the rows of one trace');
	is(slurp(built('share/ptprv/ptprv.ws')), report('--workspace')->{out}, 'is installed');
};

done_testing;
