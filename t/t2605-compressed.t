# Compressed records give the plain file's bytes, though only a part of them is unpacked at a time.
# CI also runs this under ThreadSanitizer.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Digest::MD5 qw(md5_hex);
use Test::More;

use Ptprv::PerfData;
use Ptprv::Simulator;
use Ptprv::Test;

my ($MIB, $PIECE, $COMPRESSED) = (1 << 20, 60_000, 81);
my %NO_TMPDIR = (env => { TMPDIR => 'absent' });

sub text ($how, @args) {
	my $result = report($how, @args, qw(--text --strict));
	return [$result->{status}, $result->{err}, md5_hex($result->{out})];
}

# In each round every CPU has some events, which take turns in time with those of the other CPUs.
# They are of many sizes around 16 KB, so that blocks end in all parts of them.
sub rounds ($rounds, $cpus, $each, %attr) {
	my $data = Ptprv::PerfData->new(cpus => $cpus);
	$data->attr('page-faults', type => 1, config => 2, sample => ['RAW'], %attr);
	for my $round (0 .. $rounds - 1) {
		for my $cpu (0 .. $cpus - 1) {
			my @turns = map { $round * $each + $_ } 1 .. $each;
			$data->sample([$_ * $cpus + $cpu, $cpu, 10 + $cpu], 'page-faults', ip => $_,
				raw => 'x' x (($_ * 7919 + $cpu * 613) % 32_000))
				for $attr{flags} ? reverse @turns : @turns;
		}
	}
	return $data;
}

# Saves plain.data and zstd.data, and gives what the plain file prints.
sub both ($data) {
	my $plain = text({}, $data->save('plain.data'));
	$data->compress(COMPRESSED => $PIECE)->save('zstd.data');
	is_deeply([@$plain[0, 1]], [0, ''], 'the plain file converts');
	return $plain;
}

subtest 'many small rounds' => sub {
	my $plain = both(rounds(40, 4, 16));
	cmp_ok(-s 'zstd.data', '>', 36 * $MIB, 'together they are more than is kept in memory');
	is_deeply(text(\%NO_TMPDIR, 'zstd.data', -j => $_), $plain, "-j $_ needs no TMPDIR") for 1, 4;
};

subtest 'rounds of 256 CPUs that do not fit in memory' => sub {
	my $plain = both(rounds(2, 256, 9));
	is_deeply(text({}, 'zstd.data', -j => $_), $plain, "-j $_") for 1, 2;

	my ($status, $err, $digest) = @{ text(\%NO_TMPDIR, 'zstd.data') };
	like($err, qr/\A[^\n]*cannot keep a part of it in absent: No such.*\n.*TMPDIR.*\n\z/,
		'a TMPDIR that cannot be used is warned of, once');
	is_deeply([$status, $digest], [@$plain[0, 2]], 'and changes nothing else');

	my $ended = report(qw(zstd.data --text --time), ',1us');
	is_deeply([@$ended{qw(status out)}], [0, report(qw(plain.data --text --time), ',1us')->{out}],
		'a conversion may end in the middle of a round');
};

subtest 'rings that are written over' => sub {
	my $plain = both(rounds(1, 3, 40, flags => ['write_backward']));
	is_deeply(text({}, 'zstd.data'), $plain, 'are turned round');
};

subtest 'PT that is compressed too' => sub {
	my $plain = both(Ptprv::Simulator->new(cpus => 2, round => 1500)->run(3000)->finish->data);
	is_deeply(text({}, 'zstd.data'), $plain, 'is decoded');
	fails_with(report(\%NO_TMPDIR, qw(zstd.data --text)), 1, qr/\A[^\n]*temporary copy in absent.*\n.*\n\z/,
		'from a copy');
};

subtest 'damage' => sub {
	both(rounds(1, 1, 200));
	my $bytes = slurp('zstd.data');
	my @all = map { $_->{ns} } events('plain.data');

	# The header of a block of 1,000 stored bytes, and the same with a kind that is reserved.
	my ($good, $bad) = map { substr pack('V', 1000 << 3 | $_), 0, 3 } 0, 0b110;
	substr $bytes, index($bytes, "x${good}x", 2 * $MIB) + 1, 3, $bad;
	spew('bad.data', $bytes);
	spew('cut.data', substr $bytes, 0, 2 * $MIB);
	for my $input (qw(bad.data cut.data)) {
		my $result = report($input, '--text');
		my @times = map { $_->{ns} } grep { $_->{name} eq 'page-faults' } events($input);
		like($result->{err}, qr/\A[^\n]*is cut short[^\n]*\n(?:  .*\n)?\z/, "$input is warned of, once");
		cmp_ok(abs(@times / @all - 2 * $MIB / length $bytes), '<', 0.05, 'its events end near the damage');
		same_list(\@times, [@all[0 .. $#times]], 'and are right');
	}
};

subtest 'a stream whose end perf has not written' => sub {
	# All records before the last block are whole. That has 2 bytes of its header, or 20 of the 1,000 that it packs.
	my $block = substr(pack('V', 1000 << 3 | 0b100), 0, 3) . 'x' x 20;
	for my $tail (substr($block, 0, 2), $block) {
		my $data = rounds(1, 1, 10)->compress(COMPRESSED => $PIECE);
		$data->append(pack('V v v', $COMPRESSED, 0, 8 + length $tail) . $tail)->save('zstd.data');
		fails_with(report(qw(zstd.data --text --strict)), 1, qr/zstd.data lacks its last records/, 'is warned of');
		is(scalar(grep { $_->{name} eq 'page-faults' } events('zstd.data')), 10, 'and the rest converts');
	}
};

subtest 'a stream that began in an earlier file' => sub {
	my $data = rounds(1, 1, 10);
	$data->{cmdline} = [qw(perf record -z --switch-output=1s)];
	spew('zstd.data', slurp($data->compress(COMPRESSED => $PIECE)->save('zstd.data')) =~ s/\x28\xb5\x2f\xfd/xxxx/r);
	like(report(qw(zstd.data --text))->{err}, qr/began its compressed stream in an earlier file.*\n.*--switch-output/, 'is named');
};

done_testing;
