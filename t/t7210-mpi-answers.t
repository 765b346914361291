# Wait states, the efficiency and its finding, on jobs whose every time is known.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max shuffle sum0);
use Test::More;

use Ptprv::Mpi;
use Ptprv::MpiJob;
use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my ($US, $MS, $START, $LARGE) = (1000, 1_000_000, 5_000_000, 100_000);

# A job that is run on a real and on an ideal network at once. MPI_Init takes up to $START.
sub new_run ($ranks) {
	my $run = { job => Ptprv::MpiJob->new($ranks), map { $_ => [($START) x $ranks] } qw(real ideal) };
	$run->{job}->call($_, Init => [100, $START]) for 0 .. $ranks - 1;
	return $run;
}

sub work ($run, $rank, $ns) { return map { $run->{$_}[$rank] += $ns } qw(real ideal useful) }

# The rank leaves at the same time after the last of its partners has come. It needs only some on the ideal network.
sub meet ($run, $transfer, @calls) {
	my %came = map { $_ => [@{ $run->{$_} }] } qw(real ideal);
	for my $call (@calls) {
		my ($rank, $partners, $needed) = @$call{qw(rank partners needed)};
		my ($last) = sort { $came{real}[$b] <=> $came{real}[$a] } $rank, @$partners;
		$run->{real}[$rank] = $came{real}[$last] + $transfer;
		$run->{ideal}[$rank] = max(@{ $came{ideal} }[$rank, $needed ? @$partners : ()]);
		$run->{job}->call($rank, $call->{name}, [$came{real}[$rank], $run->{real}[$rank], $call->{site}], @{ $call->{steps} });
		$run->{late}{"$rank $last $call->{state}"} += $came{real}[$last] - $came{real}[$rank] if $last != $rank;
		$run->{transfer}{"MPI_$call->{name}"} += $transfer;
	}
	return;
}

sub message ($run, $from, $to, %how) {
	my @size = (bytes => $how{bytes} // 8);
	$how{waits} ||= !$how{bytes} && !$how{synchronous} && abs($run->{real}[$to] - $run->{real}[$from]) <= ($how{transfer} // 1);
	my $waits = $size[1] == $LARGE || $how{synchronous} || $how{waits};
	return meet($run, $how{transfer} // 1,
		{ rank => $from, name => 'Send', partners => [$waits ? $to : ()], needed => !$how{waits}, state => 'late receiver',
			steps => [[send => peer => $to, @size, synchronous => $how{synchronous}]] },
		{ rank => $to, name => 'Recv', partners => [$from], needed => 1, state => 'late sender', site => 'take',
			steps => [[received => peer => $from, @size]] });
}

sub collective ($run, $shape, $root = 0, $transfer = 1) {
	my @all = keys @{ $run->{real} };
	my %name = (all => 'Allreduce', from_root => 'Bcast', to_root => 'Reduce', lower => 'Scan');
	my $partners = sub ($rank) {
		return [0 .. $rank] if $shape eq 'lower';
		return $shape eq 'all' || $rank == $root ? \@all : [$root];
	};
	return meet($run, $transfer, map { +{ rank => $_, name => $name{$shape}, partners => $partners->($_),
		needed => $shape !~ /root/ || ($shape eq 'to_root') == ($_ == $root), state => 'late member of a collective',
		steps => [[collective => shape => $shape, peer => $root, bytes => 8]] } } @all);
}

# Gives the summary, and the factors by the formulas.
sub end_run ($run, %how) {
	my ($real, $ideal) = map { max(@{ $run->{$_} }) - $START } qw(real ideal);
	my ($mean, $most) = (sum0(@{ $run->{useful} }) / @{ $run->{real} }, max(@{ $run->{useful} }));
	$run->{job}->call($_, Finalize => [$run->{real}[$_], $START + $real + 3 * $MS]) for keys @{ $run->{real} };
	return (summary($run->{job}->save('perf.data', %how)), { parallel => $mean / $real, load_balance => $mean / $most,
		communication => $most / $real, serialisation => $most / $ideal, transfer => $ideal / $real, system => 1 });
}

sub same_factors ($summary, $want, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $got = factors($summary);
	for my $factor (grep { defined $got->{$_} && defined $want->{$_} } keys %$want) {
		$got->{$factor} = $want->{$factor} if abs($got->{$factor} - $want->{$factor}) < 1e-5;
	}
	return is_deeply($got, $want, $name);
}

sub finding ($summary) { return "$summary->{findings}[0]{kind}: $summary->{finding}" }

for my $seed (1 .. 5) {
	srand $seed;
	my $run = new_run(4);
	for my $step (1 .. 300) {
		# The remainder keeps two ranks from coming in the same ns.
		work($run, $_, 4 * (1 + int rand 50_000) + ($_ - $run->{real}[$_]) % 4) for 0 .. 3;
		my ($from, $to) = shuffle 0 .. 3;
		my @ways = ([], [bytes => $LARGE], [synchronous => 1], [waits => 1]);
		my $transfer = 4 * (1 + int rand 5000);
		$step % 4 ? message($run, $from, $to, transfer => $transfer, @{ $ways[rand @ways] })
			: collective($run, (qw(all from_root to_root lower))[rand 4], $from, $transfer);
	}
	work($run, $_, $US) for 0 .. 3;
	my ($summary, $truth) = end_run($run);
	same_factors($summary, $truth, "seed $seed: the factors are the reference's");
	is_deeply({ map { ("@$_{qw(rank late_rank state)}" => $_->{late_ns}) } @{ $summary->{mpi_waits} } }, $run->{late}, 'so is who waited for whom');
	is_deeply({ map { ($_->{call} => $_->{transfer_ns}) } grep { $_->{transfer_ns} } @{ $summary->{mpi_calls} } }, $run->{transfer}, 'and transfer');
}

sub steps ($ranks, $step, %how) {
	my $run = new_run($ranks);
	for (1 .. 10) {
		$step->($run);
		work($run, $_, 1) for 0 .. $ranks - 1;
		collective($run, 'all');
	}
	work($run, $_, 1) for 0 .. $ranks - 1;
	return end_run($run, %how);
}

subtest 'an imbalance' => sub {
	my ($summary) = steps(4, sub ($run) { work($run, $_, $_ == 2 ? 10 * $MS : 2 * $MS) for 0 .. 3 });
	is(finding($summary), 'imbalance: load balance limits scaling: it is 0.40, of a parallel efficiency of 0.40; rank 2 app 102 spent 100 ms outside MPI'
		. ' against a mean of 40.0 ms; the others waited most in MPI_Allreduce at main (main.c:1)', 'the finding');
	is_deeply(columns([$summary->{mpi_calls}[0]], qw(call function source count bytes late_ns late_rank late_thread)),
		['MPI_Allreduce main main.c:1 40 320 240000000 2 rank 2 app 102'], 'the call site');
	like(report(qw(perf.data --summary))->{out}, qr/^  Over 100 ms of 4 threads, without MPI's start and end/m, 'the text says what is left out');
	is(sprintf('%.3f', factors(summary(qw(perf.data --time), '8ms,+4ms'))->{load_balance}), '0.250', '--time, inside one wait');
	is_deeply([grep { defined $_->{late_ns} } @{ summary(qw(perf.data --pid), '100,101')->{mpi_calls} }], [], '--pid splits nothing');
};

subtest 'a chain' => sub {
	my ($summary, $truth) = steps(3, sub ($run) {
		for my $rank (0 .. 2) {
			work($run, $rank, 5 * $MS);
			last if $rank == 2;
			work($run, $rank + 1, 1);
			message($run, $rank, $rank + 1);
		}
	});
	same_factors($summary, $truth, 'the factors');
	like(finding($summary), qr/^serialisation: serialisation limits scaling: it is 0\.33.*; most of it is in MPI_\w+ at /, 'the finding');
};

subtest 'a slow network' => sub {
	my ($summary) = steps(2, sub ($run) { work($run, $_, 3 * $MS) for 0, 1; message($run, 0, 1, transfer => 7 * $MS) });
	like(finding($summary), qr/^transfer: transfer limits scaling: it is 0\.30/, 'the finding');
};

subtest 'small sends that MPI does not buffer' => sub {
	my ($summary) = steps(2, sub ($run) {
		work($run, 1, 10 * $MS);
		message($run, 0, 1, waits => 1);
		work($run, 0, 10 * $MS);
	});
	like(finding($summary), qr/^transfer: .* 0\.50.*wait for the receivers of small messages.*MPI_Send/, 'are not put down to the network');
};

subtest 'a short run' => sub {
	my ($summary) = steps(2, sub ($run) { work($run, $_, $_ ? 100 * $US : 10 * $US) for 0, 1 });
	is_deeply(columns($summary->{findings}, 'kind'), [qw(mpi_start imbalance)], "has MPI's start apart from the limit");
	like($summary->{finding}, qr/5\.00 ms in MPI_Init, and 3\.00 ms in MPI_Finalize/, 'with its times');
};

subtest 'an exchange' => sub {
	my $job = new_run(2)->{job};
	$job->call($_, Sendrecv => [$START + ($_ ? 9 : 1) * $MS, $START + 10 * $MS], [send => peer => 1 - $_], [received => peer => 1 - $_]) for 0, 1;
	is_deeply(columns(summary($job->save('perf.data'))->{mpi_waits}, qw(rank state late_ns)), ['0 late sender 8000000'], 'waits for a sender');
	like(summary($job->save('perf.data', ranks => [0]))->{findings}[0]{text}, qr/1 of the job's 2 ranks .* cannot tell why/, 'who must be there');
};

subtest 'a crash' => sub {
	my $job = new_run(2)->{job}->call(0, Recv => [$START + $MS])->call(1, Barrier => [$START + 1, $START + 100 * $MS]);
	my $end = sub ($data) { $data->side(ending => 100 + $_, $_, -1, $_ ? 'SIGSEGV' : 'SIGTERM') for 0, 1 };
	like(report('--summary', $job->save('perf.data', more => $end))->{out}, qr/\A.*rank 1: killed by SIGSEGV\n(?s:.*)Rank 1 was killed by SIGSEGV, so/,
		'is not blamed on the rank that the launcher ended');
};

subtest 'a thief' => sub {
	my $thief = sub ($data) {
		$data->process(backup => 7);
		$data->run($START + (1 + 10 * $_) * $MS, 1, 7, 'R')->run($START + (7 + 10 * $_) * $MS, 1, 101) for 0 .. 9;
	};
	my ($summary, $truth) = steps(2, sub ($run) { work($run, 0, 4 * $MS); work($run, 1, 10 * $MS) }, more => $thief);
	same_factors($summary, { %$truth, system => 1 - 60 / 140 }, 'system has what it took');
	is_deeply([sort map { $_->{kind} } @{ $summary->{findings} }], [qw(cpu_contention system)], 'and the work is not called uneven');
};

subtest 'probes, neighbours and requests' => sub {
	my $job = new_run(3)->{job};
	my $at = sub (@ms) { [map { $START + $_ * $MS } @ms] };
	$job->call(0, Probe => $at->(1, 11), [probed => peer => 1, bytes => 4])->call(0, Recv => $at->(12, 13), [received => peer => 1, bytes => 4]);
	$job->call(1, Send => $at->(10, 11), [send => peer => 0, bytes => 4]);
	$job->call($_, Ineighbor_alltoall => $at->(20 + 10 * $_, 21 + 10 * $_), [collective => serial => 50, shape => 'neighbours'],
		[source => serial => 50, peer => $_ ? 0 : 1]) for 0 .. 2;
	$job->call(0, Test => $at->(22, 24))->call(0, Wait => $at->(25, 45), [done => serial => 50]);
	$job->call(0, Win_fence => $at->(50, 60), ['unknown']);
	my $summary = summary($job->save('perf.data'));
	my $calls = by($summary->{mpi_calls}, 'call');
	is_deeply(columns([$calls->@{ map { "MPI_$_" } qw(Probe Recv Wait Test Win_fence) }], qw(late_ns transfer_ns unsplit_ns late_rank)),
		['9000000 1000000 0 1', '0 1000000 0 null', '5000000 15000000 0 1', 'null null 2000000 null', 'null null 10000000 null'], 'each is split, or not');
	is(factors($summary)->{transfer}, undef, 'much time in one-sided calls leaves no ideal run');
	like($summary->{efficiency}[0]{scope}, qr/not known, since too much time/, 'and the table says why');
};

subtest 'a gap is left out' => sub {
	my $run = new_run(2);
	for my $step (1 .. 30) {
		work($run, $_, ($step > 10 && $step <= 20 ? 1 - $_ : $_) ? 10 * $MS : 2 * $MS) for 0, 1;
		collective($run, 'all');
	}
	work($run, $_, 1) for 0, 1;
	$run->{job}->gap($_, $START + 100 * $MS + 100, $START + 201 * $MS) for 0, 1;
	my ($summary) = end_run($run);
	is(sprintf('%.2f', factors($summary)->{load_balance}), '0.60', 'of the factors');
	like(report(qw(perf.data --extrae -o x.prv))->{err}, qr/warning: x\.prv has gaps/, '--extrae cannot, and warns');
	like($summary->{efficiency}[0]{scope}, qr/Over 190 ms .* Gaps are left out/, 'and of the time');
};

subtest 'calls without arguments' => sub {
	my $data = Ptprv::Script->new(cpus => 2);
	for my $rank (0, 1) {
		my @calls = ([1, 10, 'Init'], [$rank ? 110 : 30, 110.001, 'Barrier'], [110.002, 120, 'Finalize']);
		$data->process(app => 10 + $rank)->side(program => 10 + $rank, $rank)->run(1, $rank, 10 + $rank);
		add_marks($data, 10 + $rank, 10 + $rank => [map { ([$_->[0] * $MS, wait => "MPI_$_->[2]"], [$_->[1] * $MS, 'end']) } @calls]);
	}
	my $summary = summary($data->save('perf.data'));
	is_deeply([map { defined ? sprintf('%.2f', $_) : 'null' } factors($summary)->@{qw(load_balance communication serialisation)}],
		[qw(0.60 1.00 null)], 'give what does not need them');
};

done_testing;
