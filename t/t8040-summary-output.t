# The summary's JSON has the keys that the manual gives, names stay text, and it says what it cannot
# know: after damage, without some events, and across nodes.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Cluster;
use Ptprv::MpiJob;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Stacked;
use Ptprv::Summary;
use Ptprv::Test;

my ($MS, $S) = (1_000_000, 1_000_000_000);
my %keys_seen;

sub noted (@args) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $summary = summary(@args);
	$keys_seen{$_} //= [] for keys %$summary;
	push @{ $keys_seen{$_} }, map { join ' ', sort keys %$_ } @{ $summary->{$_} }
		for grep { ref $summary->{$_} } keys %$summary;
	return $summary;
}

# A program with a slow step, in which a thread of its own and then another process oust it.
sub recording ($name) {
	my $data = Ptprv::Script->new->process($name => 10, 11)->process("o$name" => 20)->process(perf => 30);
	$data->side(program => 10, -1)->run(100, 0, 10)->run(1000, 0, 11, 'R')->run(1100, 0, 20);
	$data->run($MS, 0, 10)->run(2 * $MS, 0, 30)->run(3 * $MS, 0, 0);
	return add_marks($data, 10, 10 => [map { ([$_->[0], $_->[2] => $_->[3] . $name], [$_->[1], 'end']) }
		[200, 300, begin => 'r'], [400, 500, begin => 'r'], [600, 700, wait => 'w'], [800, $MS + 9, begin => 'r']]);
}

for my $case (["\e[2J\n\t\x7f", '\x1b[2J\n\t\x7f'], ["\xff\xc2\x9b\xe2\x80\xa8", '\xff\xc2\x9b\xe2\x80\xa8'],
	[(q{"'%s%n<b>&:,}) x 2], [("c\xc3\xa0lcul") x 2])
{
	my ($name, $shown) = @$case;
	my $text = report('--summary', recording($name)->save('perf.data'))->{out};
	like($text, qr/^ +1 +\Qr$shown\E +\Q$shown\E 10 .* preempted by \Qo$shown\E$/m, "$shown is shown");
	$text .= report(qw(-o out.prv))->{err} . report('--summary=json')->{out};
	ok(utf8::decode($text) && $text !~ /[^\n\P{Cc}]|\p{Zl}/, 'as text');
	is(noted()->{slowest}[0]{cause}, 'preempted', 'and the JSON parses');
}

my $disk = Ptprv::Script->new(formats => {
	map { ("block:block_rq_$_" => ['dev u32 sector long nr_sector u32 rwbs comm', '""']) } qw(issue complete) });
$disk->trace([100, 0, 0], 'block:block_rq_issue', nr_sector => 8, rwbs => 'R');
$disk->trace([200, 0, 0], 'block:block_rq_complete', nr_sector => 8, rwbs => 'R');
is(noted($disk->save('disk.data'))->{disks}[0]{count}, 1, 'block requests add a table');

subtest 'loss and damage' => sub {
	my $summary = summary(recording('app')->save('perf.data'));
	is(fact($summary, 'loss') . fact($summary, 'damage'), 'none', 'a sound recording');

	my $data = recording('app');
	$summary = noted($data->lost($data->at(4 * $MS, 0), 7)->save('perf.data'));
	same_list(columns($summary->{loss}, qw(gaps records total_ns)), ["1 7 $MS"], 'lost records');

	my $bytes = Ptprv::Script->new->process(app => 10)->run(100, 0, 10)->calls(200, 0, 50)->bytes(pipe => 1);
	$summary = summary(spew('cut.data', substr $bytes, 0, -20));
	like(fact($summary, 'damage'), qr/^cut.data is damaged or cut short/, 'an input that is cut short');
	isnt(fact($summary, 'loss'), 'none', 'is not free of loss');
};

subtest "only the program's own switches" => sub {
	my $data = Ptprv::Script->new(thread => 10)->process(app => 10)->side(program => 10, -1);
	$data->switches([$_->[0], 0, 10], $_->[1]) for [100, 'in'], [1000, 'preempted'], [$MS, 'in'], [2 * $MS, 'out'];
	add_marks($data, 10, 10 => [map { ([$_->[0], begin => 'step'], [$_->[1], 'end']) } [200, 300], [400, $MS + 9]]);
	my $summary = summary($data->save('perf.data'));
	is(columns($summary->{slowest}, qw(cause_text cause_who preempted_ns syscall_ns irq_ns queued_ns))->[0],
		'preempted null 999000 null null null', 'what was not recorded is null, and nobody is blamed');
	like(fact($summary, 'without other processes'), qr/Record with -a/, 'the way out');
	like(report('--summary')->{out}, qr/^== \Q$_\E Not known\. Record with -a, which takes privilege\.$/m, "'$_' says what to record")
		for 'Who steals my cores?', 'What does a wake-up cost?';
};

sub node ($host, %clocks) {
	my $node = Ptprv::Cluster->new(host => $host, %clocks);
	$node->works($_ * $S + 1000) for 0, 1;
	$node->reads($_ * $S) for 0 .. 2;
	return $node->save("$host.data");
}

subtest "nodes' clocks" => sub {
	my $summary = noted(node('a'), node('b', ntp => [1, 5000, 30]));
	same_list(columns($summary->{clocks}, qw(node method bound_ns)), ['b calendar 5000000', 'a calendar 2000000'], 'each');
	like(fact($summary, 'clocks'), qr/within 7.00 ms/, 'any two');
	like(fact(summary(qw(a.data b.data --offset b=-1ms)), 'clocks'), qr/no bound holds for 1 node/, 'one was moved');
	like(fact(summary('a.data', node('c', ntp => [0, 0, 0])), 'clocks'), qr/no bound holds/, 'one lacks NTP');
	is(fact(summary('a.data'), 'clocks'), '', 'one alone needs none');
};

subtest 'nodes with different sources' => sub {
	Ptprv::Simulator->new(cpus => 1, pt => $_->[1], file => { host => $_->[0] })->run(500)->finish->data->save("$_->[0].data")
		for [a => undef], [b => {}];
	my $summary = noted(qw(a.data b.data --offset *=0s));
	same_list(columns($summary->{cpus}, 'source'), ['power:cpu_frequency', "PT's CBR"], 'of frequency');
	my %ns;
	$ns{ $_->{source} } += $_->{total_ns} for grep { $_->{measure} eq 'requested' } @{ $summary->{cstates} };
	$ns{ $_->{cpu} eq $summary->{cpus}[0]{cpu} ? 'power:cpu_idle' : "PT's MWAIT" } -= $_->{total_ns}
		for grep { $_->{measure} eq 'requested' } @{ $summary->{cstates_by_cpu} };
	is_deeply(\%ns, { 'power:cpu_idle' => 0, "PT's MWAIT" => 0 }, 'and of requests, which stay apart');
};

my $data = recording('app')->side(10, pack 'V l< d< Z* Z* Z*', 0, -1, 1, 'power/energy-pkg/', 'Joules', 0);
noted($data->side(11, pack 'Q<3 V2', 200, $MS, 5, 0, $MS)->save('perf.data'));

$data = recording('app')->side(ending => 10, -1, 0)->side(steal => 2 * $MS, 0, 1000, 2000)->run(4 * $MS, 0, 10);
$data->trace($data->at(5 * $MS, 0), 'raw_syscalls:sys_enter', id => 202, args => [8, (0) x 5])->run(6 * $MS, 0, 0);
noted($data->run(7 * $MS, 0, 10)->trace($data->at(8 * $MS, 0), 'raw_syscalls:sys_exit')->save('perf.data'));

# The function "solve" has a line, and the last step sleeps in it.
$data = Ptprv::Stacked->new->process(app => 10)->run($MS, 0, 10)->sampled(2 * $MS, 0, $MS, 'solve');
$data->side(code => '/generated/app', pack 'x24 Q< a* Q<2 V*', 3, "solve\0app\0a.c:1\0", 0, 0x110, 0, 1, 1, 2, 3, 3, 0);
$data->leaves(7 * $MS, 0, 0, 'S', 'solve')->run(17 * $MS, 0, 10)->run(20 * $MS, 0, 0);
noted(add_marks($data, 10, 10 => [map { ([$_->[0] * $MS + 1, begin => 'step'], [$_->[1] * $MS, 'end']) } [1, 3], [3, 5], [5, 19]])->save('perf.data'));

# Rank 1 waits for a message that rank 0 sends late.
my $job = Ptprv::MpiJob->new(2)->call(0, Send => [5 * $MS, 6 * $MS], [send => peer => 1, bytes => 8]);
noted($job->call(1, Recv => [$MS, 7 * $MS], [received => peer => 0, bytes => 8])->save('perf.data'));

my ($schema) = slurp(source('docs/summary.md')) =~ /^## JSON\n(.*?)^## /ms;
my %groups = $schema =~ /^\| \*(\w+)\* \| (.*) \|$/mg;
my %documented = $schema =~ /^\| `(\w+)` \| ([^|]*)/mg;
$_ = join ' ', sort s/\*(\w+)\*/$groups{$1}/gr =~ /`(\w+)`/g for values %documented;
is_deeply({ map { $_ => join ' or ', uniq @{ $keys_seen{$_} } } keys %keys_seen }, \%documented,
	'every table and key is as in the manual');

done_testing;
