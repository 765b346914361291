# The HTML page stays under 10 MB, keeps the slowest instance exact, and says what it lacks.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Browser;
use Ptprv::Script;
use Ptprv::Summary qw(add_marks);
use Ptprv::Test;

my ($LIMIT, $SYSCALLS, $INTERRUPT) = (10_000_000, 6_400_102, 75_000_010);
my $browser = why_no_browser() ? undef : Ptprv::Browser->new;

sub page ($name, $data, $options, $checks) {
	return subtest $name => sub {
		my $result = report($data->save('perf.data'), @$options, qw(-o out.html));
		is($result->{status}, 0, 'converts') or diag $result->{err};
		cmp_ok -s 'out.html', '<', $LIMIT, 'to ' . (-s 'out.html') . ' bytes';
		SKIP: {
			skip why_no_browser(), 1 if !$browser;
			$browser->visit('out.html');
			$checks->();
			is_deeply $browser->faults, [], 'no complaint or request';
		}
	};
}

sub running (%options) {
	return Ptprv::Script->new(%options)->process(app => 10)->side(program => 10, -1)->run(1000, 0, 10);
}

# Each step has a thousand calls of 10 ns. One instance of the region lasts for three steps.
my ($STEPS, $STEP_NS, $SLOW) = (600, 20_000, 400);
my $busy = running();
my @calls = $busy->withhold(sub { $busy->calls(1005, 0, 1000) });
$busy->append_later($_ * $STEP_NS, \@calls) for 0 .. $STEPS - 1;
my @marks = map { ([1000 + $_ * $STEP_NS, begin => 'step'], [999 + ($_ + ($_ == $SLOW ? 3 : 1)) * $STEP_NS, 'end']) }
	0 .. $SLOW, $SLOW + 3 .. $STEPS - 1;
add_marks($busy->run(2000 + $STEPS * $STEP_NS, 0, 0), 10, 10 => \@marks);

page 'millions of changes', $busy, [], sub {
	my $series = "views.find(view => view.type === $SYSCALLS).rows.get(timeline.panels[1].rows[0])";
	my ($begin, $end) = map { $_ * $STEP_NS } $SLOW, $SLOW + 3;
	$browser->value("timeline.panels[1].view = views.find(view => view.type === $SYSCALLS); timeline.draw()");
	like $browser->text('#detail'), qr/^Reduced detail/, 'detail is said to be reduced';
	is $browser->click('.goes .name')->text('#detail'), 'Full detail', 'but not around the slowest';
	same_list $browser->value("$series.filter(p => p.begin >= $begin && p.begin < $end).map(p => p.begin)"),
		[map { $begin + 5 + 10 * $_ } 0 .. 5999], 'which has every call';
	cmp_ok $browser->value("sum($series.map(p => p.merged ? p.merged.changes : 1))"), '>=',
		2000 * $STEPS, 'no change is uncounted';
	is $browser->value("$series.filter(p => p.merged && sum(p.merged.shares.map(s => s.ns)) !== p.end - p.begin).length"), 0,
		'the values of each merged piece fill its time exactly';
};

my $JOBS = 65_000;
my $crowd = Ptprv::PerfData->new(cpus => 1)->comm([0, 0, 10], '<' x 15);
for my $job (1 .. $JOBS) {
	my ($ns, $pid) = (100 * $job, 10 + $job);
	$crowd->forks([$ns, 0, 10], $pid, $pid)->switches([$ns + 10, 0, $pid], 'in')->exits([$ns + 40, 0, $pid]);
}
add_marks($crowd, 10 + $JOBS, 10 + $JOBS => [[100 * $JOBS + 20, begin => 'last'], [100 * $JOBS + 30, 'end']]);

page 'very many rows', $crowd, [], sub {
	like $browser->text('#left-out'), qr/^Left out: 63,978 of 65,002 rows/, 'those left out are counted';
	like $browser->text('#table-threads .warning'), qr/rows did not fit/, 'in a table too';
	like $browser->value('data.rows[slowest[0].row][1]'), qr/ @{[10 + $JOBS]}\z/, 'the slowest instance keeps its row';
};

my $named = running();
for my $i (1 .. 20_000) {
	$named->trace([1000 + 10 * $i, 0, 10], 'irq:irq_handler_entry', irq => $i, name => $i . '<' x 500);
	$named->trace([1005 + 10 * $i, 0, 10], 'irq:irq_handler_exit', irq => $i);
}

page 'very many long names', $named, [], sub {
	my $view = "views.find(view => view.type === $INTERRUPT)";
	like $browser->value("$view.text(2)"), qr/^1<{99}\x{2026}\z/, 'a name is cut';
	like $browser->value("$view.text(20000)"), qr/name is left out/, 'and a late one said to be missing';
};

my ($CPUS, $KINDS) = (64, 600);
my $varied = running(cpus => $CPUS);
for my $kind (1 .. $KINDS) {
	$varied->attr("kind$kind", type => 4, config => $kind);
	$varied->sample([1000 + $kind, $_, 10], "kind$kind") for 0 .. $CPUS - 1;
}

page 'hundreds of views', $varied, [qw(-o out.prv), map { ('--event', "kind$_") } 1 .. $KINDS], sub {
	my ($missing) = $browser->text('#left-out') =~ /^Left out: (\d+) views/;
	my $sizes = $browser->value('views.filter(v => /kind\d/.test(v.title)).map(v => v.rows.size)');
	is $missing + $browser->value('data.views.length'), scalar(() = slurp('out.pcf') =~ /^EVENT_TYPE/mg),
		'those left out are counted';
	same_list $sizes, [($CPUS + 1) x @$sizes], 'and the others are whole';
};

$browser->quit if $browser;
done_testing;
