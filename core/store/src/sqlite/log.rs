//! An SQLite file layer that writes a commit's log frames with one system call, where SQLite makes two for each page.
//!
//! Frames wait in memory until the log is next synced, read, measured or cut. With `synchronous = FULL` every commit
//! syncs before any other connection learns of its frames, and a failed write fails that sync, so durability is SQLite's own.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ptr, slice,
    sync::Once,
};

use rusqlite::ffi::{self, SQLITE_OK, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

const NAME: &CStr = c"hookwright";
/// SQLite's own layer takes less than 128 KiB at a time.
const MOST_WAITING: usize = 120 << 10;

/// The file's `pMethods` points here, so the methods come first.
#[repr(C)]
struct Log {
    methods: sqlite3_io_methods,
    inner: sqlite3_io_methods,
    waiting: Vec<u8>,
    offset: i64,
}

/// Gives the name to open a connection with.
pub fn layer() -> &'static CStr {
    static REGISTERED: Once = Once::new();
    // SAFETY: the default layer is static, and its copy is never freed.
    REGISTERED.call_once(|| unsafe {
        let layer = sqlite3_vfs { zName: NAME.as_ptr(), xOpen: Some(open), ..*ffi::sqlite3_vfs_find(ptr::null()) };
        ffi::sqlite3_vfs_register(Box::into_raw(Box::new(layer)), 0);
    });
    NAME
}

// SAFETY, for all below: SQLite passes valid pointers, uses a file from one thread at a time, and calls these methods
// only on a file that `open` gave them to, until `close`. The default layer has every method that is unwrapped.

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    opened_with: *mut c_int,
) -> c_int {
    unsafe {
        let default = ffi::sqlite3_vfs_find(ptr::null());
        let status = (*default).xOpen.unwrap()(default, name, file, flags, opened_with);
        if status == SQLITE_OK && flags & ffi::SQLITE_OPEN_WAL != 0 {
            let inner = *(*file).pMethods;
            let methods = sqlite3_io_methods {
                xWrite: Some(write),
                xRead: Some(read),
                xSync: Some(sync),
                xTruncate: Some(truncate),
                xFileSize: Some(size),
                xClose: Some(close),
                ..inner
            };
            (*file).pMethods = Box::into_raw(Box::new(Log { methods, inner, waiting: Vec::new(), offset: 0 })).cast();
        }
        status
    }
}

unsafe fn log_of(file: *mut sqlite3_file) -> *mut Log {
    unsafe { (*file).pMethods.cast_mut().cast() }
}

/// Writes what waits, and goes on only if that succeeds.
unsafe fn flushed(file: *mut sqlite3_file, then: impl FnOnce(sqlite3_io_methods) -> c_int) -> c_int {
    unsafe {
        let Log { inner, waiting, offset, .. } = &mut *log_of(file);
        let status = match waiting.len() {
            0 => SQLITE_OK,
            length => inner.xWrite.unwrap()(file, waiting.as_ptr().cast(), length as c_int, *offset),
        };
        waiting.clear();
        if status == SQLITE_OK { then(*inner) } else { status }
    }
}

unsafe extern "C" fn write(file: *mut sqlite3_file, bytes: *const c_void, length: c_int, offset: i64) -> c_int {
    unsafe {
        let (log, bytes) = (log_of(file), slice::from_raw_parts(bytes.cast::<u8>(), length as usize));
        let held = (*log).waiting.len();
        if offset != (*log).offset + held as i64 || held + bytes.len() > MOST_WAITING {
            let status = flushed(file, |_| SQLITE_OK);
            if status != SQLITE_OK {
                return status;
            }
        }
        if (*log).waiting.is_empty() {
            (*log).offset = offset;
        }
        (*log).waiting.extend_from_slice(bytes);
        SQLITE_OK
    }
}

unsafe extern "C" fn read(file: *mut sqlite3_file, bytes: *mut c_void, length: c_int, offset: i64) -> c_int {
    unsafe { flushed(file, |inner| inner.xRead.unwrap()(file, bytes, length, offset)) }
}

unsafe extern "C" fn sync(file: *mut sqlite3_file, flags: c_int) -> c_int {
    unsafe { flushed(file, |inner| inner.xSync.unwrap()(file, flags)) }
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, length: i64) -> c_int {
    unsafe { flushed(file, |inner| inner.xTruncate.unwrap()(file, length)) }
}

unsafe extern "C" fn size(file: *mut sqlite3_file, length: *mut i64) -> c_int {
    unsafe { flushed(file, |inner| inner.xFileSize.unwrap()(file, length)) }
}

/// Whatever still waits belongs to a transaction that was rolled back.
unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    unsafe {
        let log = Box::from_raw(log_of(file));
        log.inner.xClose.unwrap()(file)
    }
}
