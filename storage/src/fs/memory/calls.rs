//! What each call does to the in-memory disk, with a fault and without.

use std::io::{self, ErrorKind, Read, Write};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;

use super::tree::{Node, NodeId, Tree};
use super::{Fault, Machine, MemoryDisk, Operation, Site, scramble};
use crate::fs::{FileSystem, Lock, NewFile, OpenFile, Opening, ScratchFile};

impl MemoryDisk {
    #[track_caller]
    fn fault(&self, name: &'static str, path: &Path) -> Option<Fault> {
        let number = self.operations.fetch_add(1, Ordering::Relaxed);
        self.script.as_ref()?(Operation { number, name, path, site: Location::caller() })
    }

    fn run<T>(
        &self,
        name: &'static str,
        path: &Path,
        action: impl FnOnce(&mut Tree) -> io::Result<T>,
    ) -> io::Result<T> {
        let fault = self.fault(name, path);
        if Fault::stops(fault) {
            Fault::report(fault)?;
        }
        let outcome = action(&mut self.machine().tree);
        Fault::report(fault).and(outcome)
    }

    fn contents(&self, name: &'static str, path: &Path) -> io::Result<Bytes> {
        self.run(name, path, |tree| Ok(tree.file(tree.find(path)?)?.contents().clone()))
    }

    /// Passes the bytes that a write gets through to `store`, and returns their number.
    fn write(
        &self,
        path: &Path,
        bytes: &[u8],
        store: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> io::Result<usize> {
        let fault = self.fault("write", path);
        let is_cut = Fault::stops(fault) || fault == Some(Fault::Short);
        let length = if is_cut { bytes.len().div_ceil(2) } else { bytes.len() };
        store(&bytes[..length])?;
        Fault::report(fault).map(|()| length)
    }

    #[track_caller]
    fn sync(
        &self,
        name: &'static str,
        path: &Path,
        find: impl FnOnce(&mut Machine) -> io::Result<NodeId>,
    ) -> io::Result<()> {
        let fault = self.fault(name, path);
        let machine = &mut *self.machine();
        let node = find(machine)?;
        if !Fault::stops(fault) && fault != Some(Fault::Skip) {
            machine.tree.sync(node);
        } else if fault != Some(Fault::Skip)
            && let Ok(file) = machine.tree.file_mut(node)
        {
            file.fail_to_sync();
        }
        Fault::report(fault)
    }

    /// The caller's line, or `None` if its lock is to be left out.
    #[track_caller]
    fn locking(&self, name: &'static str, path: &Path) -> io::Result<Option<Site>> {
        let fault = self.fault(name, path);
        Fault::report(fault)?;
        Ok((fault != Some(Fault::Skip)).then_some(Location::caller()))
    }
}

impl FileSystem for MemoryDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>> {
        let node =
            self.run("create", path, |tree| tree.add(path, Node::File(Default::default())))?;
        Ok(Box::new(Opened { disk: self.clone(), path: path.to_owned(), node }))
    }

    fn open(&self, path: &Path, opening: Opening) -> io::Result<Arc<dyn OpenFile>> {
        let node = match opening {
            Opening::New => {
                self.run("create", path, |tree| tree.add(path, Node::File(Default::default())))
            }
            _ => self.run("open", path, |tree| tree.find(path)),
        };
        Ok(Arc::new(Opened { disk: self.clone(), path: path.to_owned(), node: node? }))
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        self.contents("map", path)
    }

    fn scratch(&self, folder: &Path) -> io::Result<Box<dyn ScratchFile>> {
        self.run("scratch", folder, |_| Ok(()))?;
        Ok(Box::new(Scratch { disk: self.clone(), folder: folder.to_owned(), bytes: Vec::new() }))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.contents("read", path).map(|bytes| bytes.to_vec())
    }

    fn overwrite(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let (fault, mut contents) = (self.fault("overwrite", path), contents.to_vec());
        let tree = &mut self.machine().tree;
        let file = tree.find_or_add_file(path).and_then(|node| tree.file_mut(node))?;
        if Fault::stops(fault) {
            contents.truncate(contents.len() / 2);
            contents.extend(file.contents().iter().skip(contents.len()));
        }
        file.set(contents);
        Fault::report(fault)
    }

    fn length(&self, path: &Path) -> io::Result<u64> {
        self.run("length", path, |tree| {
            Ok(tree.file(tree.find(path)?).map_or(0, |file| file.contents().len() as u64))
        })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run("rename", to, |tree| rename(tree, from, to))
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run("rename_new", to, |tree| match tree.find(to) {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => rename(tree, from, to),
        })
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.run("remove", path, |tree| {
            tree.file(tree.find(path)?)?;
            tree.relink(&[(path, None)])
        })
    }

    fn create_folder(&self, folder: &Path) -> io::Result<()> {
        let node = Node::Folder(Default::default());
        self.run("create_folder", folder, |tree| tree.add(folder, node).map(drop))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        // Not in name order, which no real disk promises.
        self.run("list", folder, |tree| {
            Ok(tree.names(tree.find(folder)?)?.keys().rev().cloned().collect())
        })
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.sync("sync_folder", folder, |machine| machine.tree.find(folder))
    }

    fn for_copy(&self, _store: &Path, _copy: &Path) -> io::Result<Arc<dyn FileSystem>> {
        Ok(Arc::new(self.clone()))
    }

    fn restrict(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }

    fn lock(&self, path: &Path, _wait: Duration) -> io::Result<Option<Box<dyn Lock>>> {
        let Some(site) = self.locking("lock", path)? else { return Ok(Some(Box::new(Skipped))) };
        let machine = &mut *self.machine();
        let node = machine.tree.find_or_add_file(path)?;
        let lock = &mut machine.tree.file_mut(node)?.lock;
        if let Some(holder) = *lock {
            machine.contended.extend([holder, site]);
            return Ok(None);
        }
        *lock = Some(site);
        Ok(Some(Box::new(HeldLock { disk: self.clone(), node, pin: None })))
    }

    fn pin(&self, path: &Path) -> io::Result<Box<dyn Lock>> {
        let Some(site) = self.locking("pin", path)? else { return Ok(Box::new(Skipped)) };
        let tree = &mut self.machine().tree;
        let node = tree.find(path)?;
        tree.file_mut(node)?.pins.push(site);
        Ok(Box::new(HeldLock { disk: self.clone(), node, pin: Some(site) }))
    }

    fn is_pinned(&self, path: &Path, _wait: Duration) -> io::Result<bool> {
        let Some(site) = self.locking("is_pinned", path)? else { return Ok(false) };
        let Machine { tree, contended, .. } = &mut *self.machine();
        let pins = &tree.file(tree.find(path)?)?.pins;
        contended.extend(pins.iter().flat_map(|&pin| [pin, site]));
        Ok(!pins.is_empty())
    }

    fn now_micros(&self) -> i64 {
        self.machine().now_micros
    }

    fn random(&self) -> io::Result<u128> {
        let mut machine = self.machine();
        machine.draws += 1;
        Ok(scramble(machine.draws).into())
    }
}

struct Opened {
    disk: MemoryDisk,
    path: PathBuf,
    node: NodeId,
}

impl Write for Opened {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.write(&self.path, bytes, |bytes| {
            self.disk.machine().tree.file_mut(self.node).map(|file| file.append(bytes))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Opened {
    fn sync(&mut self) -> io::Result<()> {
        self.disk.sync("sync", &self.path, |_| Ok(self.node))
    }
}

impl OpenFile for Opened {
    fn read_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.disk.run("read_at", &self.path, |tree| {
            tree.file(self.node)?.contents().get(at as usize..).unwrap_or_default().read(buffer)
        })
    }

    fn write_at(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            done += self.disk.write(&self.path, &bytes[done..], |bytes| {
                let tree = &mut self.disk.machine().tree;
                tree.file_mut(self.node).map(|file| file.write_at(at as usize + done, bytes))
            })?;
        }
        Ok(())
    }

    fn length(&self) -> io::Result<u64> {
        self.disk.run(
            "length",
            &self.path,
            |tree| Ok(tree.file(self.node)?.contents().len() as u64),
        )
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.sync("sync", &self.path, |_| Ok(self.node))
    }

    fn is_shared(&self) -> bool {
        false
    }
}

struct Scratch {
    disk: MemoryDisk,
    folder: PathBuf,
    bytes: Vec<u8>,
}

impl Write for Scratch {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.write(&self.folder, bytes, |bytes| self.bytes.write_all(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ScratchFile for Scratch {
    fn into_map(self: Box<Self>) -> io::Result<Bytes> {
        let Self { disk, folder, bytes } = *self;
        disk.run("into_map", &folder, |_| Ok(bytes.into()))
    }
}

struct Skipped;

impl Lock for Skipped {}

struct HeldLock {
    disk: MemoryDisk,
    node: NodeId,
    /// `None` for the exclusive lock.
    pin: Option<Site>,
}

impl Lock for HeldLock {}

impl Drop for HeldLock {
    fn drop(&mut self) {
        if let Ok(file) = self.disk.machine().tree.file_mut(self.node) {
            match file.pins.iter().position(|&pin| Some(pin) == self.pin) {
                Some(at) => _ = file.pins.swap_remove(at),
                None => file.lock = None,
            }
        }
    }
}

fn rename(tree: &mut Tree, from: &Path, to: &Path) -> io::Result<()> {
    let node = tree.find(from)?;
    tree.relink(&[(from, None), (to, Some(node))])
}
