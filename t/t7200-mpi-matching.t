# Messages are matched as a simulated MPI has matched them, and never guessed.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use List::Util qw(first);
use Test::More;

use Ptprv::Cluster;
use Ptprv::MpiJob;
use Ptprv::Summary;
use Ptprv::Test;

my ($RANKS, $ANY, $MESSAGE, $TICK, $MS) = (3, -1, 7, 1000, 1_000_000);

sub pick (@items) { return $items[rand @items] }

sub fits ($post, $message) {
	return $post->{comm} == $message->{comm} && !grep { $post->{$_} != $ANY && $post->{$_} != $message->{$_} } qw(peer tag);
}

sub take_first ($list, $test) {
	my $i = first { $test->($list->[$_]) } keys @$list;
	return defined $i ? splice @$list, $i, 1 : undef;
}

# Each takes the simulator, a rank and a span. All messages have one size, so only times tell them apart.
sub send_one ($sim, $rank, $span) {
	my $message = { peer => $rank, to => pick(0 .. $RANKS - 1), tag => pick(0, 1), comm => pick(1, 1, 2), sent => $span->[0] };
	my $to = $sim->{ranks}[ $message->{to} ];
	my $post = take_first($to->{posted}, sub ($each) { fits($each, $message) });
	$post ? $post->{message} = $message : push @{ $to->{unexpected} }, $message;
	push @{ $sim->{messages} }, $message;
	return $sim->{job}->call($rank, Send => $span, [send => peer => $message->{to}, $message->%{qw(tag comm)}, bytes => 8]);
}

sub post_one ($sim, $rank, $span, %envelope) {
	my $own = $sim->{ranks}[$rank];
	my $post = { serial => $sim->{job}->request($rank), %envelope };
	$sim->{job}->call($rank, Irecv => $span, [post => %$post]);
	$post->{message} = take_first($own->{unexpected}, sub ($each) { fits($post, $each) }) or push @{ $own->{posted} }, $post;
	return push @{ $own->{open} }, $post;
}

sub end_one ($sim, $rank, $span) {
	my $own = $sim->{ranks}[$rank];
	my $post = splice @{ $own->{open} }, rand @{ $own->{open} }, 1;
	my $message = $post->{message};
	take_first($own->{posted}, sub ($each) { $each == $post });
	$message->{received} = $span->[1] if $message;
	return $sim->{job}->call($rank, Wait => $span, $message
		? [received => serial => $post->{serial}, $message->%{qw(peer tag comm)}, bytes => 8]
		: [cancelled => $post->%{qw(serial comm)}]);
}

# Rounds of random calls. Each round ends with nothing in flight.
sub simulate ($seed, $rounds) {
	srand $seed;
	my $sim = { job => Ptprv::MpiJob->new($RANKS), ranks => [map { +{ posted => [], unexpected => [], open => [] } } 1 .. $RANKS] };
	my $tick = sub () { $sim->{now} += $TICK; return [$sim->{now}, $sim->{now} + $TICK / 2] };
	$sim->{job}->call($_, Init => $tick->()) for 0 .. $RANKS - 1;
	for (1 .. $rounds) {
		for (1 .. 40) {
			my ($rank, $what) = (pick(0 .. $RANKS - 1), rand);
			send_one($sim, $rank, $tick->()) if $what < 0.35;
			post_one($sim, $rank, $tick->(), peer => pick($ANY, $ANY, 0 .. $RANKS - 1), tag => pick($ANY, 0, 1), comm => pick(1, 1, 2))
				if $what >= 0.35 && $what < 0.8;
			end_one($sim, $rank, $tick->()) if $what >= 0.8 && @{ $sim->{ranks}[$rank]{open} };
		}
		while (my ($rank, $own) = each @{ $sim->{ranks} }) {
			post_one($sim, $rank, $tick->(), $own->{unexpected}[0]->%{qw(peer tag comm)}) while @{ $own->{unexpected} };
			end_one($sim, $rank, $tick->()) while @{ $own->{open} };
		}
	}
	$sim->{job}->call($_, Finalize => $tick->()) for 0 .. $RANKS - 1;
	return $sim;
}

sub truth (@messages) { return map { "@$_{qw(peer to sent received)}" } sort { $a->{sent} <=> $b->{sent} } @messages }

sub arrows ($trace) {
	return map { join ' ', (map { $_->{name} =~ /^rank (\d+)/ } @$_{qw(from to)}), @$_{qw(sent received)} }
		sort { $a->{sent} <=> $b->{sent} } grep { $_->{tag} == $MESSAGE } @{ $trace->{arrows} };
}

subtest 'wildcards, cancelling, and completing out of order' => sub {
	my $sim = simulate(1, 60);
	my $trace = convert($sim->{job}->save('perf.data'));
	same_list([arrows($trace)], [truth(@{ $sim->{messages} })], 'every message');
	unlike($trace->{err}, qr/warning/, 'without a warning');
	my %count;
	$count{"$_->{peer} $_->{to}"}++ for @{ $sim->{messages} };
	is_deeply([sort @{ columns(summary('perf.data')->{messages}, qw(from to count bytes unmatched)) }],
		[map { "$_ $count{$_} " . 8 * $count{$_} . ' 0' } sort keys %count], 'the matrix');
	report(qw(perf.data -o out.json));
	is(scalar(grep { $_->{ph} eq 's' && $_->{name} eq 'Message' } @{ decode_json(slurp('out.json'))->{traceEvents} }),
		scalar @{ $sim->{messages} }, "Perfetto's flows");
	my @inside = grep { $_->{sent} > 200 * $TICK && $_->{received} <= 900 * $TICK } @{ $sim->{messages} };
	same_list([arrows(convert(qw(perf.data --time), '200us,900us'))], [truth(@inside)], 'those within --time');
};

subtest 'gaps' => sub {
	for my $seed (2 .. 13) {
		my $sim = simulate($seed, 30);
		my ($job, %true) = ($sim->{job}, map { $_ => 1 } truth(@{ $sim->{messages} }));
		for my $start (map { (100 + 200 * $_ + int rand 60) * $TICK - 100 } 0 .. 3) {
			$job->gap($_, $start, $start + (1 + int rand 50) * $TICK) for $seed % 2 ? pick(0 .. $RANKS - 1) : 0 .. $RANKS - 1;
		}
		my %drawn = map { $_ => 1 } arrows(convert($job->save('perf.data')));
		is_deeply([grep { !$true{$_} } keys %drawn], [], "seed $seed: no arrow is wrong");
		is_deeply([grep { !$drawn{$_} } truth(grep { $_->{sent} > 1400 * $TICK } @{ $sim->{messages} })], [], 'matching goes on after them');
		my $sends = grep { !$job->is_lost(@$_{qw(peer sent)}) } @{ $sim->{messages} };
		my $receives = grep { !$job->is_lost(@$_{qw(to received)}) } @{ $sim->{messages} };
		is_deeply(summary('perf.data')->{matching},
			[{ sends => $sends, unmatched_sends => $sends - %drawn, unmatched_receives => $receives - %drawn }], 'the rest are counted');
	}
};

subtest 'a rank that is not among the inputs' => sub {
	my $sim = simulate(14, 5);
	my $trace = convert($sim->{job}->save('perf.data', ranks => [0, 2]));
	my @missing = grep { $_->{peer} == 1 xor $_->{to} == 1 } @{ $sim->{messages} };
	my $sends = grep { $_->{to} == 1 } @missing;
	same_list([arrows($trace)], [truth(grep { $_->{peer} != 1 && $_->{to} != 1 } @{ $sim->{messages} })], 'the others are matched');
	like($trace->{err}, qr/$sends of MPI's sends and @{[ @missing - $sends ]} of its receives have no known partner/, 'a warning counts its');
	like(summary('perf.data')->{efficiency}[0]{scope}, qr/has 3 ranks, and not all are here/, 'and the efficiency says so');
	like($trace->{err}, qr/there for only 2 of the job's 3 ranks/, 'as does a warning');
};

sub two_ranks () { return Ptprv::MpiJob->new(2)->call(0, Init => [100, 200])->call(1, Init => [100, 200]) }

subtest 'a crash, and a receive that is freed' => sub {
	my $job = two_ranks()->call(0, Send => [300, 400], [send => peer => 1])->call(1, Recv => [500]);
	is_deeply(columns(summary($job->save('perf.data'))->{messages}, qw(count unmatched)), ['1 1'], 'a message that is never received');
	$job = two_ranks()->call(1, Irecv => [300, 400], [post => serial => 9, peer => $ANY]);
	$job->call(0, Send => [$_, $_ + 50], [send => peer => 1]) for 500, 600;
	$job->call(1, Request_free => [700, 800], [abandoned => serial => 9])->call(1, Recv => [900, 950], [received => peer => 0]);
	is_deeply([arrows(convert($job->save('perf.data')))], [], 'the next receive is not given the message of the freed one');
};

subtest 'a send that was not recorded' => sub {
	my $job = two_ranks()->call(1, Recv => [300, 400], [received => peer => 0]);
	$job->call(0, Send => [5000, 5100], [send => peer => 1])->call(1, Recv => [6000, 6100], [received => peer => 0]);
	is_deeply([arrows(convert($job->save('perf.data')))], ['0 1 5000 6100'], 'does not shift the others');
};

# The second thread enters its receive first, but is held up, so the main thread gets the first message.
subtest 'threads that race on one channel' => sub {
	my $job = two_ranks();
	$job->call(0, Send => [$_, $_ + 100], [send => peer => 1]) for 2000, 10_000, 20_000, 30_000;
	my $serial = $job->request(1);
	$job->call(1, Irecv => [1000, 3000, 'main', 1], [post => serial => $serial])->call(1, Recv => [1500, 2200], ['received']);
	$job->call(1, Wait => [4000, 10_200, 'main', 1], [received => serial => $serial]);
	$job->call(1, Recv => $_, [received => peer => 0]) for [20_100, 20_200], [30_100, 30_200];
	my $trace = convert($job->save('perf.data'));
	is_deeply([(arrows($trace))[-2, -1]], ['0 1 20000 20200', '0 1 30000 30200'], 'do not shift the later messages');
	like($trace->{err}, qr/1 of MPI's sends and 1 of its receives .* threads that race/s, 'and are warned of');
};

# Each of some ranks on a node of its own, which has these options.
sub save_nodes ($job, @options) {
	while (my ($rank, $options) = each @options) {
		my $node = Ptprv::Cluster->new(host => chr(ord('a') + $rank), @$options);
		$node->process(app => 100 + $rank)->reads(0)->reads(1000 * $MS)->run($node->own(1), 0, 100 + $rank)->run($node->own(900 * $MS), 0, 0);
		$job->add_rank($node, $rank, sub ($ns) { $node->raw($ns) })->save("$rank.data");
	}
	return map { "$_.data" } keys @options;
}

subtest 'messages that no clocks can explain' => sub {
	my $job = Ptprv::MpiJob->new(3);
	$job->call($_, Init => [100, 200]) for 0 .. 2;
	for my $ns (map { $_ * 2 * $MS } 1 .. 400) {
		$job->call($_, Recv => [$ns, $ns + 100], [received => peer => 3 - $_]) for 1, 2;
		$job->call($_, Send => [$ns + $MS, $ns + $MS + 100], [send => peer => 3 - $_]) for 1, 2;
	}
	my $trace = convert(save_nodes($job, [], [], []));
	cmp_ok($trace->{duration}, '<', 901 * $MS, 'move nothing');
	like($trace->{err}, qr/800 messages seem to arrive before leaving/, 'and are warned of');
};

# Messages take 5 us. Node b's calendar is 3 ms behind, and it loses 20 us more each second.
subtest 'messages tighten the clocks' => sub {
	my ($job, $count) = (two_ranks(), 400);
	for my $i (1 .. $count) {
		my ($from, $ns) = ($i % 2, $i * 2 * $MS);
		$job->call($from, Send => [$ns, $ns + 1000], [send => peer => 1 - $from, bytes => $i]);
		$job->call(1 - $from, Recv => [$ns + 2000, $ns + 5000], [received => peer => $from, bytes => $i]);
	}
	save_nodes($job, [], [wrong_by => -3 * $MS, gains => -20e-6, uptime => 1 << 40]);
	for my $order ([0, 1], [1, 0]) {
		my $trace = convert(map { "$_.data" } @$order);
		my @took = map { $_->{received} - $_->{sent} } grep { $_->{tag} == $MESSAGE } @{ $trace->{arrows} };
		is(scalar(grep { $_ > 0 && $_ <= 10_000 } @took), $count, 'each arrives after it has left, and within a round trip');
		like($trace->{err}, qr/messages moved the clocks by up to 3\.01 ms/, 'a note says by how much');
		unlike($trace->{err}, qr/before leaving/, 'and nothing warns');
	}
	like(report(qw(0.data 1.data --offset b=1ms -o out.prv))->{err}, qr/200 messages seem to arrive before leaving/, 'an offset by hand is kept');
};

done_testing;
