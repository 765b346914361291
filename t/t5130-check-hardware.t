# `make check-hardware` skips without PT, and says why. Its checks pass on caught PTWRITEs, and fail
# where one is missing. No PT hardware is used.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test2::API qw(intercept);
use Test::More;

use Ptprv::Hardware;
use Ptprv::Live;
use Ptprv::Speaker;
use Ptprv::Sysfs;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } Ptprv::Speaker::why_no_trap();

my $skipped = run({ env => { SYSFS_PATH => sysfs_of('amd') } }, source('scripts/check-hardware'));
like("$skipped->{status} $skipped->{out}", qr/^0 1\.\.0 # SKIP .*this host has no Intel PT/,
	'without PT it skips');

sub failures ($checks) {
	my $results = intercept { $checks->() };
	return scalar grep { $_->causes_fail } @$results;
}

my $run = Ptprv::Speaker->trapped('pt.data', '--switch-events');
check_frequency('pt.data');
check_marks('pt.data', $run);
is(failures(sub { check_power('pt.data') }), 2, 'the lack of power events is noticed');
is(failures(sub { check_frequency('trapped.data') }), 2, 'and of a frequency');
pop @{ $run->{words} };
is(failures(sub { check_marks($run->save('short.data'), $run) }), 3, 'and of one word');

done_testing;
