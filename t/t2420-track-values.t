# A track that declares no labels gives no name the value 0, which is drawn as nothing.
use v5.32;
use warnings;

use Test::More;

use Ptprv::Test;

is run(built('t/values'), qw(a b a None))->{out}, "1\n2\n1\n3\n0 None\n1 a\n2 b\n3 None\n", 'names count from 1';

done_testing;
