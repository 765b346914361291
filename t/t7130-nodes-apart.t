# Nodes are converted side by side, and joined. --text takes all events on one thread, in one model,
# so its trace is what the joined one must show. CI also runs this under ThreadSanitizer.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Cluster;
use Ptprv::Job;
use Ptprv::Summary;
use Ptprv::Test;

my ($TID, $S) = (6_400_100, 1_000_000_000);
my @files = mixed_job();

# Every record as text, with titles for types and labels for values.
sub records_of ($trace) {
	my @records;
	for my $row ($trace->rows) {
		push @records, map { "$row->{name}: @$_" } $trace->states($row);
		for my $type (keys %{ $trace->{types} }) {
			my $title = $trace->{types}{$type}{title};
			push @records, map { "$row->{name}: $title: $_->[0] " . ($type == $TID ? $_->[1] =~ s/.* //r : $_->[1]) }
				$trace->changes($row, $type);
		}
	}
	for my $tag (1 .. 7) {
		push @records, map { "$_->{from}{name} > $_->{to}{name}: $tag $_->{sent} $_->{received}" } $trace->arrows($tag);
	}
	return [sort @records];
}

sub messages_of ($trace) { return [sort grep { !/^pt-report: wrote/ } split /\n/, $trace->{err}] }

for my $options ([], [qw(--all-threads --anonymize)], ['--critical-path'], ['--time=0.5ms,+1ms', '--cpu=1'],
	[qw(--program thief-ash --event sched:sched_switch.next_comm --offset n2=3us)])
{
	subtest "joined: @$options" => sub {
		my ($apart, $together) = map { convert(@files, @$options, @$_) } [], ['--text'];
		same_list(records_of($apart), records_of($together), 'the records');
		is_deeply([$apart->@{qw(origin duration)}], [$together->@{qw(origin duration)}], 'the start and the end');
		is_deeply(messages_of($apart), messages_of($together), 'the messages');
	};
}

subtest 'recordings that begin paused, and end a nanosecond apart' => sub {
	my @late = map {
		my $node = Ptprv::Cluster->new(host => "late$_", cpus => 1)->reads(0)->reads($S);
		$node->side(edge => $node->raw($_->[0]), $_->[1]) for [0, 0], [3500 - 300 * $_, 1];
		$node->works(4000 + $_)->save("late$_.data");
	} 0, 1;
	my ($apart, $together) = map { convert(@late, @$_) } [], ['--text'];
	same_list(records_of($apart), records_of($together), 'are drawn alike');
};

subtest 'nodes that end at different times' => sub {
	my %summary;
	for my $state (qw(X S)) {
		$summary{$state} = summary(map {
			my $node = Ptprv::Cluster->new(host => "end$_", cpus => 2)->reads(0)->reads($S);
			$node->run($node->own(1000), 0, 5000)->wake($node->own(1500), 0, 99)->run($node->own(2000 + 9000 * $_), 0, 0, $state)->save("end$_.data");
		} 0, 1);
	}
	is_deeply(columns($summary{S}{loss}, qw(gaps total_ns)), ['1 17998'], 'lose the time in which the program may have run');
	is_deeply($summary{X}{loss}, [], 'but nothing once it has exited');
	ok(scalar @{ $summary{X}{what_if} }, 'so there are predictions');
};

subtest 'the tables' => sub {
	plan skip_all => 'sqlite3 is not installed' if run(qw(sqlite3 -version))->{status};
	my %dumps;
	for my $text ([], ['--text']) {
		is(report(@files, @$text, qw(-o out.sqlite -o out.folded))->{status}, 0, "are written: @$text");
		$dumps{"@$text"} = [sort(split /\n/, slurp('out.folded')), map {
			sort split /\n/, run(qw(sqlite3 out.sqlite), "SELECT * FROM $_")->{out}
		} qw(instances messages wakeups summary_regions summary_mpi_calls summary_critical_path summary_findings)];
	}
	same_list($dumps{''}, $dumps{'--text'}, 'and are the same');
	is(sum0(map { $_->{count} } @{ summary(@files)->{messages} }), 4 * 60, 'every message is matched');
};

subtest 'no byte depends on the threads' => sub {
	my @long = map { Ptprv::Cluster->working($_, cpus => 4, turns => 32, repeats => 8)->save("long$_.data") } 0 .. 4;
	my @outputs = qw(out.prv zip.prv.gz out.pftrace);
	for my $inputs (\@files, \@long) {
		my @results = map {
			my $result = report(@$inputs, -j => $_, '--summary=json', map { (-o => $_) } @outputs);
			[$result->@{qw(status out err)}, run('md5sum', @outputs, qw(out.pcf out.row))->{out}];
		} 1, 2, 13;
		is_deeply([@results[1, 2]], [@results[0, 0]], 'with 1, 2 and 13');
		is(run(qw(sh -c), 'gzip -dc zip.prv.gz | cmp - out.prv')->{status}, 0, 'gzip unpacks the same text');
	}
	cmp_ok(-s 'out.prv', '>', 2 << 20, 'which has many slices');
	is_deeply([Ptprv::Trace->load('out.prv')->faults], [], 'in order');
};

subtest 'failures' => sub {
	spew('out.prv', 'earlier');
	my $limited = sub ($blocks, @args) {
		return run(qw(sh -c), "ulimit -f $blocks && exec \"\$@\"", 'sh', built('bin/pt-report'), @args, qw(-o out.prv));
	};
	fails_with(report({ env => { TMPDIR => '/nowhere' } }, @files, qw(-o out.prv)), 1,
		qr/\Apt-report: cannot keep the nodes' records in \/nowhere on \S+: No such file.*\n  Set TMPDIR[^\n]*\n\z/, 'no place for the records');
	fails_with($limited->(100, @files), 1, qr/cannot keep the nodes' records .*: File too large/, 'no room for them');
	fails_with(report(@files, qw(--program nobody -o out.prv)), 1, qr/--program nobody: the recording has no/, 'no such program');
	fails_with(report(@files, '--time=9s,', qw(-o out.prv)), 1, qr/--time begins after/, 'no such time');
	fails_with(report(@files, spew('bad.data', 'nothing'), qw(-o out.prv)), 1, qr/\A[^\n]*bad\.data is not a perf\.data/, 'no recording');
	fails_with(report(@files, spew('twin.data', slurp('n1.data')), qw(-o out.prv)), 1, qr/n1\.data and twin\.data/, 'one node twice');
	my $cutter = spew('cutter', "#!/bin/sh\nperf \"\$@\" && truncate -s 4096 cut.data\n");
	chmod 0755, $cutter;
	fails_with(report(spew('cut.data', slurp('pt.data')), qw(n1.data -j1 --engine perf --perf ./cutter -o out.prv)), 1,
		qr/cut\.data was cut short, or its disk failed/, 'an input that shrinks between the passes');
	is(slurp('out.prv'), 'earlier', 'and the earlier output stays');
};

subtest 'more CPUs than Paraver holds' => sub {
	my ($nodes, $cpus) = (33, 2048);
	my @wide = map {
		Ptprv::Cluster->new(host => "w$_", cpus => $cpus, rank => $_)->reads(0)->reads($S)->works(1000 + $_, $cpus - 1)->save("w$_.data")
	} 0 .. $nodes - 1;
	my $text = report(@wide, '--summary=full')->{out};
	is(scalar(() = $text =~ /^ +rank \d+ w\d+ app 5000 +5\.00 us /mg), $nodes, 'the summary has every rank');
	fails_with(report(@wide, qw(-o out.prv)), 1, qr/have 67584 CPUs, and Paraver holds 65534\n.*--cpu/, 'a trace is refused');
	is(scalar convert(@wide, '--cpu', $cpus - 1)->rows(1), $nodes, 'unless it has fewer');
};

done_testing;
