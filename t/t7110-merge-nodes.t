# Many recordings become one trace: which are one node, in what order, and at what cost.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);
use Test::More;

use Ptprv::Cluster;
use Ptprv::Test;

my $S = 1_000_000_000;
my ($RUNNING, $SYSCALLS) = (1, 6_400_102);

sub node (%options) {
	state $serial = 0;
	my $more = delete $options{more};
	my $node = Ptprv::Cluster->new(cpus => 1, %options)->reads(0)->reads($S);
	$more ? $more->($node) : $node->works(1000);
	return $node->save($serial++ . '.data');
}

sub names ($trace, $application) { return [map { $_->{name} =~ s/ (CPU|app) .*//r } $trace->rows($application)] }

subtest order => sub {
	my $trace = convert(map { node(host => $_) } qw(n10 n9 m));
	is_deeply names($trace, 1), [qw(m n9 n10)], 'by name';
	$trace = convert(node(host => 'a'), node(host => 'b', rank => 1), node(host => 'c', rank => 0));
	is_deeply names($trace, 1), [qw(c b a)], 'by rank';
	is_deeply names($trace, 2), ['rank 0 c', 'rank 1 b', 'a'], 'and so are processes';
};

subtest 'one name' => sub {
	my $later = node(host => 'a', more => sub ($node) { $node->works(9000) });
	is scalar(names(convert(node(host => 'a'), $later), 1)->@*), 1, 'files of one boot are one node';
	is_deeply names(convert(map { node(host => 'a', boot => $_) } 1, 2), 1), ['a', 'a#2'],
		'two boots are two';
};

subtest 'architectures and tracepoint ids' => sub {
	my $writes = sub ($id, @before) {
		return sub ($node) {
			$node->tracepoint($_) for @before;
			$node->run($node->own(1000), 0, 5000);
			$node->trace($node->at($node->own(2000), 0), 'raw_syscalls:sys_enter', id => $id);
			$node->trace($node->at($node->own(3000), 0), 'raw_syscalls:sys_exit', id => $id);
		};
	};
	my $trace = convert(node(host => 'a', more => $writes->(1)),
		node(host => 'b', arch => 'aarch64', more => $writes->(64, 'sched:sched_waking')));
	is(($trace->changes($trace->cpu(0, $_), $SYSCALLS))[1][1], 'write', "node $_ writes") for 1, 2;
	is scalar(() = slurp('out.pcf') =~ /^\d+ +write$/mg), 1, 'under one label';
};

subtest 'a cluster' => sub {
	my (@nodes, @truth);
	($nodes[$_], $truth[$_]) = Ptprv::Cluster->busy($_, cpus => 16, threads => 100, turns => 13)
		for 0 .. 15;
	my $trace = convert('--all-threads', map { $nodes[$_]->save("node$_.data") } reverse keys @nodes);
	my ($worst, $missing) = (0, 0);
	for my $number (keys @nodes) {
		while (my ($cpu, $begins) = each @{ $truth[$number] }) {
			my @runs = grep { $_->[2] == $RUNNING } $trace->states($trace->cpu($cpu, $number + 1));
			shift @runs if !$cpu;
			$missing += abs @runs - @$begins;
			$worst = max $worst, map { abs $runs[$_][0] - $nodes[-1]->own($begins->[$_]) } keys @runs;
		}
	}
	is $missing, 0, 'has every event';
	cmp_ok $worst, '<', 1000, "within a microsecond of the truth ($worst ns)";

	SKIP: {
		skip '$PARAMEDIR does not name paramedir', 1 if !$ENV{PARAMEDIR};
		my $result = run($ENV{PARAMEDIR}, qw(out.prv out.cfg/overview.cfg out.csv));
		is_deeply [$result->@{qw(status err)}, !!-s 'out.csv'], [0, '', 1], 'Paraver loads it';
	}
};

subtest 'more inputs than open files' => sub {
	my @files = map { node(host => "n$_") } 1 .. 200;
	my $result = run(qw(sh -c), 'ulimit -n 64 && exec "$@"', 'sh', built('bin/pt-report'), @files,
		qw(-o many.prv));
	like $result->{err}, qr/wrote many\.prv .* on 200 CPUs/, 'are converted';
};

done_testing;
