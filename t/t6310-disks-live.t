# On a live recording, the disk table has the counts and the bytes of /proc/diskstats. The disk is a
# loop device that only this test uses, so the load on the machine does not matter.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();

my ($SECTOR, $NS_PER_MS, $FLUSHES) = (512, 1_000_000, 7);

# Where the count, the sectors and the milliseconds of each operation are, among a disk's figures.
my %COLUMNS = (read => [0, 2, 3], write => [4, 6, 7], discard => [11, 13, 14], flush => [15, undef, 16]);

run(qw(truncate -s 64M disk.img));
my ($device) = run(qw(losetup --find --show disk.img))->{out} =~ m{\A(/dev/\w+)};
plan skip_all => 'no loop device can be made here' if !$device;
END { local $? = $?; system qw(losetup --detach), $device if $device }
my $name = $device =~ s{.*/}{}r;

# udev reads a new device, and again when a writer closes it, unless somebody holds a lock on it. The
# kernel counts a request just after it has woken the thread that waits for it.
spew 'load', <<"END";
exec 9<$device && flock 9 || exit
grep -w $name /proc/diskstats >before
for i in 0 1 2 3; do
	dd if=/dev/zero of=$device bs=16k count=100 seek=\${i}00 oflag=direct conv=notrunc status=none &
	dd if=$device of=/dev/null bs=4k count=150 iflag=direct status=none &
done
wait
dd if=/dev/zero of=$device bs=1M count=8 seek=32 conv=notrunc,fsync status=none
for i in \$(seq 2 $FLUSHES); do sync $device; done
blkdiscard --force --offset 16M --length 4M $device
until grep -q '^ *0 *0\$' /sys/block/$name/inflight; do sleep 0.01; done
grep -w $name /proc/diskstats >after
END
run(qw(udevadm settle));
is record(qw(-a --only io -m 16M -- sh load))->{status}, 0, 'the load is recorded';

my ($before, $after) = map { [(split ' ', slurp($_))[3 .. 19]] } qw(before after);
my $summary = summary();
my $table = by([grep { $_->{device} eq $name } @{ $summary->{disks} }], 'operation');

# Some kernels record nothing while certain threads run, not even an interrupt. perf tells which
# requests lack their completion for that reason, if any. Gives their sectors, by operation.
sub unrecorded () {
	my %LETTERS = (R => 'read', W => 'write', D => 'discard', F => 'flush');
	my $number = slurp("/sys/block/$name/dev") =~ s/(\d+):(\d+)\n/$1,$2/r;
	my (%open, %sectors);
	for my $line (split /\n/, run(qw(perf script -F), 'trace:event,trace')->{out}) {
		my ($event, $letter, $size) = $line =~ /block_rq_(\w+): $number (\w)\w* .* \+ (\d+) / or next;
		$open{$letter}{$size} += $event eq 'issue' ? 1 : -1 if $size || $letter eq 'F';
	}
	for my $letter (keys %open) {
		$sectors{ $LETTERS{$letter} } = [map { ($_) x $open{$letter}{$_} } keys %{ $open{$letter} }];
	}
	return \%sectors;
}

my $unrecorded = unrecorded();
sub grown ($column) { return defined $column ? $after->[$column] - $before->[$column] : 0 }

for my $operation (sort keys %COLUMNS) {
	my ($count, $sectors, $ms) = map { grown($_) } @{ $COLUMNS{$operation} };
	my $row = $table->{$operation} // { count => 0, bytes => 0, total_ns => 0 };
	# The kernel counts an empty write for each sync.
	$count -= $FLUSHES if $operation eq 'write';
	my @missed = @{ $unrecorded->{$operation} // [] };
	is "$row->{count} $row->{bytes}", $count - @missed . ' ' . ($sectors - sum0 @missed) * $SECTOR,
		"${operation}s and their bytes";
	note "$operation: $row->{count} requests, $row->{bytes} bytes, $row->{total_ns} ns against $ms ms";
}
is_deeply [map { grown($_) } $COLUMNS{write}[1], $COLUMNS{flush}[0]], [(400 * 16_384 + (8 << 20)) / $SECTOR, $FLUSHES],
	'the kernel counted the load, and nothing else';
ok $table->{read} && $table->{write}, 'and the table has its reads and writes';

my $trace = convert();
my @in_flight = map { $_->[1] } $trace->changes($trace->row($name), 75_000_071);
is $in_flight[-1], scalar(map { @$_ } values %$unrecorded), 'no request that completed is left in flight';
is sum0(map { $_->{untimed} } values %$table), 0, 'and each was timed';
is sum0(map { $_->[1] } $trace->changes($trace->row($name), 75_000_073)),
	sum0(map { $_->{bytes} } values %$table), 'the trace has the bytes of the table';

like record(qw(-C 0 --with io -- true))->{err}, qr/not recording io: .*any CPU\n  Give -a without -C/,
	'with -C, pt-record says at once that it leaves the group out';
unlike run(qw(perf evlist))->{out}, qr/block:/, 'and does';

done_testing;
