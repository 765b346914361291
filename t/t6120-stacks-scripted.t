# What the analyses and the outputs make of call stacks, on recordings whose every figure is known.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use Test::More;

use Ptprv::Stacked;
use Ptprv::Stacks;
use Ptprv::Summary;
use Ptprv::Test;

my $MS = 1_000_000;
my ($CALLER, $SITE, $FUTEX) = (75_000_062, 75_000_063, 202);
my $ROOT = 'app;__libc_start_main';

sub program (@tids) { return Ptprv::Stacked->new->process(app => 10, @tids)->side(program => 10, -1)->run(100 * $MS, 0, 10) }

sub call ($data, $ns, $cpu, $edge) { return $data->trace($data->at($ns, $cpu), "raw_syscalls:sys_$edge", id => $FUTEX) }

subtest 'functions' => sub {
	my ($data, $ms) = (program(11)->run(100 * $MS, 1, 11), 100);
	for my $case ([12, qw(main solve relax)], [3, qw(main solve)], [2, qw(main walk walk walk)], [2, qw(main solve memcpy)], [1, qw(... relax)]) {
		my ($count, @path) = @$case;
		$data->sampled(++$ms * $MS, 0, $MS, @path) for 1 .. $count;
	}
	$data->sampled($ms * $MS, 1, $MS, 'helper')->run($ms * $MS + 1, 0, 0, 'X')->run($ms * $MS + 1, 1, 0, 'X');
	my $summary = summary($data->save('perf.data'));
	is_deeply([map { "$_->{function} $_->{object} @{[map { $_ / $MS } @$_{qw(self_ns total_ns)}]}" } @{ $summary->{functions} }],
		['relax app 13 13', 'solve app 3 17', 'walk app 2 2', 'memcpy libc.so.6 2 2', 'helper app 1 1',
			'__libc_start_main libc.so.6 0 20', 'main app 0 19'], 'self and total, with recursion counted once');
	is(by($summary->{thread_functions}, qw(thread function))->{'app 11 helper'}{self_share}, 1, "a thread's own");
	like($summary->{finding}, qr/\A62% of the CPU time is in relax\z/, 'the finding');
	is($summary->{findings}[0]{cost_ns}, 6.5 * $MS, 'which costs its share of two threads');
	is_deeply(folded('perf.data'), { "$ROOT;main;solve;relax" => 12 * $MS, "$ROOT;main;solve" => 3 * $MS, "$ROOT;main;walk;walk;walk" => 2 * $MS,
		"$ROOT;main;solve;memcpy" => 2 * $MS, "$ROOT;helper" => $MS, 'app;[cut short];relax' => $MS }, 'folded, with the cut stack marked');

	my $trace = convert('perf.data');
	my %callers;
	$callers{ $_->[1] }++ for $trace->changes($trace->thread(10), $CALLER);
	is_deeply(\%callers, { solve => 14, main => 3, walk => 2, '[cut short]' => 1 }, "Paraver's view of callers");
	is(scalar(grep { $_->{is_cut} } our_stacks('perf.data')), 1, '--stacks marks it too');
	unlike(report(qw(--text perf.data))->{out}, qr/^\t|^$/m, 'and --text alone keeps to a line for each event');
};

subtest 'blocking' => sub {
	my $data = program(11)->run(100 * $MS, 1, 11);
	for my $ms (110, 130) {
		call($data, $ms * $MS - 500, 0, 'enter')->leaves($ms * $MS, 0, 0, 'S', qw(main update pthread_mutex_lock));
		$data->wakes_from(($ms + 8) * $MS, 1, 10, qw(work release pthread_mutex_unlock))->run(($ms + 10) * $MS, 0, 10);
		call($data, ($ms + 10) * $MS + 500, 0, 'exit');
	}
	$data->process(other => 20)->leaves(150 * $MS, 0, 20, 'R', qw(main compute))->run(153 * $MS, 0, 10);
	$data->run(160 * $MS, 0, 0)->wake(161 * $MS, 1, 10)->run(161 * $MS, 0, 10)->run(170 * $MS, 0, 0, 'X')->run(170 * $MS, 1, 0, 'X');
	my $summary = summary($data->save('perf.data'));
	is_deeply([map { [@$_{qw(function library_call call count total_ns queued_ns cpu_ns woken_by waker_function)}] } @{ $summary->{blocking} }],
		[['update', 'pthread_mutex_lock', 'futex', 2, 16 * $MS, 4 * $MS, 2000, 'app 11', 'release'],
			[undef, undef, undef, 1, $MS, 0, undef, 'app 11', undef]], 'the site, the waker, and a sleep without a stack');
	is(by($summary->{threads}, 'tid')->{10}{wakeups}, 3, 'a wake-up that is recorded twice counts once');
	my %wall = ("$ROOT;main;update;pthread_mutex_lock;[blocked]" => 16 * $MS, "$ROOT;main;compute;[waiting for a CPU]" => 3 * $MS,
		"$ROOT;main;update;pthread_mutex_lock;[waiting for a CPU]" => 4 * $MS, 'app;[no stack];[blocked]' => $MS);
	is_deeply(folded('perf.data'), \%wall, 'folded');
	is_deeply(folded('perf.data', '--time', '12ms,16ms'), { "$ROOT;main;update;pthread_mutex_lock;[blocked]" => 4 * $MS },
		'a part that lies within a sleep has its stack');

	my $trace = convert('perf.data');
	is_deeply([$trace->bursts($trace->thread(10), $SITE)], [map { [$_ * $MS + 1, ($_ + 8) * $MS, 'update'] } 110, 130],
		"Paraver's view of the site has no preemption");
	ok(!(grep { $_->{title} =~ /context-switches/ } values %{ $trace->{types} }), 'and the switches are no counter');
};

subtest 'a slow instance, by call path' => sub {
	my ($data, $ms, @marks) = (program(), 100);
	for my $step (1 .. 6) {
		push @marks, [$ms * $MS + 10, begin => 'step'];
		$data->sampled(++$ms * $MS, 0, $MS, qw(main step relax kernel)) for 1 .. 4;
		$data->sampled(++$ms * $MS, 0, $MS, qw(main step rebuild kernel)) for $step == 3 ? 1 .. 9 : ();
		$data->leaves($ms * $MS + 2, 0, 0, 'S', qw(main step save))->wake(($ms += 6) * $MS, 1, 10)->run($ms * $MS, 0, 10) if $step == 5;
		push @marks, [$ms * $MS + 5, 'end'];
	}
	my $summary = summary(add_marks($data->run(++$ms * $MS, 0, 0, 'X'), 10, 10 => \@marks)->save('perf.data'));
	is_deeply([map { [@$_{qw(instance part path typical_ns)}] } @{ $summary->{slowest_paths} }],
		[[1, 'running', '__libc_start_main > main > step > rebuild > kernel', 0], [2, 'blocked', '__libc_start_main > main > step > save', 0]],
		'the path that grew, although its function runs in every instance');
	is($summary->{slowest}[0]{cause_text}, 'more work in step > rebuild > kernel', 'is the cause');
	like($summary->{slowest}[1]{cause_text}, qr/\Ablocked at save\b/, 'and so is the site of a sleep');
	is(by($summary->{region_functions}, qw(name function))->{'step rebuild'}{total_ns}, 9 * $MS, "a region's functions");
};

subtest 'names' => sub {
	my $template = '_ZN4grid6SolverISt6vectorIS1_IdSaIdEESaIS3_EEE5relaxEv';
	my %names = (
		$template => 'grid::Solver<std::vector<std::vector<double, std::allocator<double> >, std::allocator<std::vector<double, std::allocator<double> > > > >::relax',
		'_ZN4core3fmt5write17h0123456789abcdefE' => 'core::fmt::write', '_RNvCs15kBYyAo9fc_7mycrate4step' => 'mycrate::step',
		'__grid_MOD_relax' => 'grid::relax', '_QMflowPstep' => 'flow::step', 'heat_mp_solve_' => 'heat::solve',
		'_ZN1a1bEv@plt' => 'a::b@plt', (map { $_ => $_ } qw(_Z __kmp_mp_x_ plain)),
		# These two print nothing for years.
		(map { $_ => $_ } '_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f', '_Z1fIDp1BI' . 'S0_I' x 34 . 'iiE' . join('', map { "S${_}_E" } 1 .. 9, 'A' .. 'Y') . 'Ev'),
		# Each pair doubles this one.
		(map { $_ => $_ } '_Z1fI1aIiiE' . join('', map { "S0_IS${_}_S${_}_E" } 1 .. 9, 'A' .. 'Z') . 'Evv'),
	);
	my ($data, $ms) = (program(), 100);
	$data->sampled(++$ms * $MS, 0, $MS, $_) for sort(keys %names), ($template) x 30;
	$data->save('perf.data');
	my $shown = sub (@options) { return [sort map { $_->{function} } grep { $_->{self_ns} } @{ summary('perf.data', @options)->{functions} }] };
	is_deeply($shown->(), [sort values %names], 'are demangled, and whole in JSON');
	is_deeply($shown->('--no-demangle'), [sort keys %names], '--no-demangle');
	like(report(qw(--summary perf.data))->{out}, qr/time is in grid::Solver<std::vector<… ?> >::relax\n.*^  grid::Solver<std::vector<… ?> >::relax +app /ms,
		'a long one is short in the text');
};

subtest 'hostile names' => sub {
	my $name = qq{a;b 1\n</script>"\e[31m\xff};
	program()->sampled(101 * $MS, 0, $MS, $name, $name)->leaves(102 * $MS, 0, 0, 'S', $name)->run(103 * $MS, 0, 10)->save('perf.data');
	my $shown = 'a:b 1\n</script>"\x1b[31m\xff';
	is_deeply([sort keys %{ folded('perf.data') }], ["$ROOT;$shown;[blocked]", "$ROOT;$shown;$shown"], 'stay one frame when folded');
	unlike(report($_, 'perf.data')->{out}, qr/\e|\xff|^<\/script/m, "and text in $_") for qw(--stacks --summary=full);
	convert(qw(perf.data -o out.html -o out.json));
	is(scalar(() = slurp('out.html') =~ m{</script>}g), 2, 'and in the page');
	ok(decode_json(slurp('out.json')), 'and in JSON');
};

subtest 'what is missing or damaged' => sub {
	Ptprv::Script->new->process(app => 10)->run(100, 0, 10)->run(200, 0, 0)->save('plain.data');
	fails_with(report(qw(plain.data -o none.folded)), 1, qr/no samples or call stacks.*\n.*--stacks/, 'nothing to fold');
	ok(!-e 'none.folded', 'leaves no file');
	my $data = program()->sampled(101 * $MS, 0, $MS, 'main');
	$data->side(code => '/generated/app', pack 'x24 Q<2 Q< V2', 0, 0, 0x1000, 7, 0)->save('perf.data');
	fails_with(report(qw(--summary perf.data)), 0, qr/side data is damaged/, 'a rule that is not there');
};

done_testing;
