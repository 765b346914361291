# --anonymize: names planted wherever a recording holds them reach no output, and nothing else changes.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Find qw(find);
use POSIX ();
use Test::More;

use Ptprv::Live;
use Ptprv::Script;
use Ptprv::Test;

my $IN_SOFT_IRQ = 0x10;
my @DRAW = (qw(--all-threads --event sched:sched_process_exec.filename --event
	sched:sched_switch.next_comm --event sched:sched_process_fork.parent_comm));
my @FILES = map { ('-o', "out.$_") } qw(prv json pftrace html);

sub execs ($data, $at, $path, @more) {
	return $data->trace($at, 'sched:sched_process_exec', old_pid => $at->[2], filename => $path, @more);
}

sub recording ($host) {
	my $data = Ptprv::Script->new(host => $host)->side(program => 10, -1);
	$data->process(@$_) for ['myshell', 10], ['kthreadd', 2], ['perf', 20], ['SECRETa', 30, 31],
		['SECRETa', 32], ['Q', 33];
	for my $child ([2, 5, 'kworker/0:1'], [30, 6, 'kworker/SECRET']) {
		$data->forks([0, 0, $child->[0]], ($child->[1]) x 2)->process($child->[2], $child->[1]);
	}
	$data->{threads}{77} = { comm => 'SECRETunnamed', pid => 77 };
	$data->attr('cpu-clock', type => 1, config => 0);

	$data->run(1000, 0, 10)->comm([1010, 0, 10], 'myapp', 1);
	$data->{threads}{10}{comm} = 'myapp';
	$data->mmap([1015, 0, $_->[0]], $_->[1], start => 0x1000, size => 0x1000)
		for [10, '/my/lib'], [30, '/SECRET/SECRETlib'];
	execs($data, [1020, 0, 10], '/my/app');
	execs($data, [1025, 0, 10], '/SECRET/in-interrupt', common_flags => $IN_SOFT_IRQ);
	$data->sample([1030, 0, 10], 'cpu-clock', ip => 0x1100)->wake(1040, 0, 77)->run(1100, 0, 30, 'R');
	$data->sample([1110, 0, 30], 'cpu-clock', ip => 0x1100)->spawn(1120, 0, 'SECRETchild', 40);
	$data->trace([1130, 0, 30], 'irq:irq_handler_entry', irq => 9, name => 'eth0');
	$data->trace([1140, 0, 30], 'irq:irq_handler_exit', irq => 9);
	$data->run(900_000, 0, 40)->comm([900_010, 0, 40], 'SECRETbrief')->comm([900_020, 0, 40], 'SECRETchild');
	execs($data, [900_030, 0, 40], '/SECRET/bin');
	my $ns = 901_000;
	$data->run($ns += 1000, 0, $_) for 31, 32, 5, 6, 20, 33;
	$data->trace([$ns + 10, 0, 33], 'sched:sched_process_fork',
		parent_pid => 33, parent_comm => 'Q', child_pid => 34, child_comm => 'Q');
	return $data->run($ns + 1000, 0, 10)->run($ns + 2000, 0, 0)->save("$host.data");
}

# Everything that pt-report can write of these inputs, by name.
sub outputs (@args) {
	my %all;
	for my $mode ([@DRAW, @FILES], ['--text'], ['--summary'], ['--summary=json']) {
		my $result = report(@args, @$mode);
		is($result->{status}, 0, "@args $mode->[0]") or diag $result->{err};
		$all{ $mode->[0] } = $result->{out} . $result->{err};
	}
	find({ no_chdir => 1, wanted => sub { $all{s{^[.]/}{}r} = $_ . slurp($_) if -f } }, glob 'out.*');
	return \%all;
}

sub telling ($all, $secret = qr/SECRET/) { return [grep { $all->{$_} =~ $secret } sort keys %$all] }

rename recording("SECREThost$_"), "$_.data" for 1, 2;
my $plain = outputs(qw(1.data 2.data --offset *=0s));
like($plain->{$_}, qr/SECRET/, "without the option, $_ tells")
	for qw(out.pcf out.row out.json out.pftrace out.html --text --summary --summary=json --all-threads);

my $hidden = outputs(qw(1.data 2.data --offset *=0s --anonymize));
is_deeply(telling($hidden), [], 'with it, nothing does');
like($hidden->{'out.row'}, qr/^node-2 \Q$_\E$/m, "a row is still $_")
	for 'myapp 10', 'perf 20', 'kthreadd 2', 'kworker/0:1 5';
like($hidden->{'--text'}, qr/\Q$_\E/, "--text still has $_")
	for qw(next_comm=myshell filename=/my/app (/my/lib) name=eth0 prev_comm=swapper filename=hidden);

my %name;
$name{$2} = $1 while $hidden->{'out.row'} =~ /^node-1 (process-\d+) (\d+)$/mg;
is($name{32}, $name{30}, 'one command has one pseudonym');
isnt($name{40}, $name{30}, 'and another has another');
my ($busy, $short) = @name{ 30, 33 };
like($hidden->{'--text'}, qr/^ *$short +33\/.* comm=$short pid=33 child_comm=$short /m,
	'the same in --text, also where it is longer than the name');
like($hidden->{'--all-threads'}, qr/$busy\b/, 'and in the finding');

my ($before, $after) = map { convert('1.data', '--all-threads', @$_) } [], ['--anonymize'];
same_list([map { $after->states($_) } $after->rows], [map { $before->states($_) } $before->rows],
	'the states are the same');
same_list(map({ [map { [@$_[0, 1]] } $_->bursts($_->cpu(0), 6_400_101)] } $after, $before),
	'and so are the preemptions');

like(report(qw(1.data --anonymize --text --program SECRETchild))->{out}, qr/filename=\/SECRET\/bin/,
	'--program takes a real name, and that program keeps its own');
Ptprv::Script->new->process('SECRET', 10)->run(1000, 0, 10)->run(2000, 0, 0)->save('none.data');
like(convert(qw(none.data --anonymize))->{err}, qr/no program is known/, 'without a program, it warns');

SKIP: {
	my $why = why_not_live();
	skip $why, 1 if $why;
	subtest 'a real neighbour' => sub {
		run(qw(cp /bin/sleep SECRETsleep));
		my $neighbour = start(qw(sh -c), 'while :; do ./SECRETsleep 0.01; done');
		record(qw(-q -a -o live.data -- sleep 0.3));
		kill 'KILL', -$neighbour->{pid};
		finish($neighbour);
		my $host = (POSIX::uname())[1];
		like(report(qw(live.data --text))->{out}, qr/SECRETsleep/, 'is in the recording');
		my $all = outputs(qw(live.data --anonymize));
		is_deeply(telling($all, qr/SECRET|^\Q$host\E(?: CPUs)?$/m), [], 'and in no output');
		like($all->{'out.row'}, qr/^sleep \d+$/m, 'the program keeps its name');
		like($all->{'out.row'}, qr{^ksoftirqd/0 \d+$}m, 'and so does the kernel')
			if slurp('/proc/2/comm') eq "kthreadd\n";
	};
}

done_testing;
