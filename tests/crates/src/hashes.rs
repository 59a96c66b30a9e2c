//! Hashes, checksums and a cipher.

use core::hash::Hasher;

use chacha20::{
    ChaCha20,
    cipher::{KeyIvInit, StreamCipher},
};
use crc::Crc;
use sha2::{Digest, Sha256};
use siphasher::{sip::SipHasher13, sip128::SipHasher24};

use crate::Words;

pub(crate) fn sha2_256(input: &Words) -> Words {
    Words::of::<[u8; 32]>(Sha256::digest(input.message()).into())
}

pub(crate) fn blake3_hash(input: &Words) -> Words {
    Words::of(*blake3::keyed_hash(&input.first(), input.message()).as_bytes())
}

pub(crate) fn chacha20_cipher(input: &Words) -> Words {
    let (key, nonce) = (input.first::<[u8; 32]>(), input.first::<[u8; 12]>());
    let mut output = *input;
    let text = &mut bytemuck::bytes_of_mut(&mut output)[..input.message().len()];
    ChaCha20::new(&key.into(), &nonce.into()).apply_keystream(text);
    output
}

pub(crate) fn crc_checksums(input: &Words) -> Words {
    static CRC_16: Crc<u16> = Crc::<u16>::new(&crc::CRC_16_XMODEM);
    static CRC_32: Crc<u32, crc::Table<16>> = Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISCSI);
    static CRC_82: Crc<u128> = Crc::<u128>::new(&crc::CRC_82_DARC);
    let message = input.message();
    Words::of([
        CRC_16.checksum(message).into(),
        CRC_32.checksum(message).into(),
        CRC_82.checksum(message),
    ])
}

pub(crate) fn siphasher_hashes(input: &Words) -> Words {
    let (key, message) = (input.first(), input.message());
    let mut short = SipHasher13::new_with_key(&key);
    // The first write leaves a part of a word for the second.
    message.chunks(37).for_each(|part| short.write(part));
    Words::of([
        short.finish().into(),
        SipHasher24::new_with_key(&key).hash(message).as_u128(),
    ])
}

pub(crate) fn xxhash_3(input: &Words) -> Words {
    Words::of(xxhash_rust::xxh3::xxh3_128_with_seed(
        input.message(),
        input.first(),
    ))
}
